"""What each name in a formula refers to: a variable, a definition, or something built in."""

from __future__ import annotations

from collections.abc import Collection
from difflib import get_close_matches

from claimkit.core.errors import FormulaError
from claimkit.core.expr import LIMITS, Expr
from claimkit.core.functions import ABBREVIATIONS, FUNCTIONS

CONSTANTS = frozenset({"pi", "e", "oo"})
KEYWORDS = frozenset({"and", "or", "not", "implies", "iff"})
MANY = 10_000

# The least and the most arguments of each built-in form.
ARITIES: dict[str, tuple[int, int]] = {
    **{name: (f.arity, f.arity) for name, f in FUNCTIONS.items() if name.isalpha() and name != "neg"},
    **dict.fromkeys(ABBREVIATIONS, (1, 1)),
    **dict.fromkeys(("integral", "sum", "product"), (4, 4)),
    **dict.fromkeys(LIMITS, (3, 3)),
    "diff": (2, 4),
    "min": (2, MANY),
    "max": (2, MANY),
    "cases": (2, MANY),
    "indicator": (1, 1),
    "integer": (1, 1),
}
# Forms whose second argument names a variable that is bound in the first.
BINDING = frozenset({"integral", "sum", "product", "diff"}) | LIMITS


def resolve(tree: Expr, variables: Collection[str], definitions: Collection[str], text: str) -> Expr:
    """`tree` with built-in forms and uses of definitions told apart from variables."""

    def fail(cause: str, culprit: str) -> FormulaError:
        return FormulaError(cause, text=text, culprit=culprit)

    def unknown(kind: str, name: str, known: Collection[str]) -> FormulaError:
        nearest = get_close_matches(name, sorted(known), n=1)
        return fail(f"unknown {kind} {name!r}" + (f"; did you mean {nearest[0]!r}?" if nearest else ""), name)

    def visit(node: Expr, scope: frozenset[str]) -> Expr:
        name = node.value
        if node.op == "var":
            if name in scope:
                return node
            if name in definitions:
                return Expr("call", (), name)
            if name in CONSTANTS:
                return Expr(name)
            raise unknown("name", name, {*scope, *definitions, *CONSTANTS})
        if node.op != "call":
            return Expr(node.op, tuple(visit(arg, scope) for arg in node.args), name)
        if name in scope:
            raise fail(f"{name!r} is a variable here, not a function; for a product write {name}*(...)", name)
        if name in definitions:
            return Expr("call", tuple(visit(arg, scope) for arg in node.args), name)
        if name not in ARITIES:
            raise unknown("function", name, {*definitions, *ARITIES})
        return built_in(name, node.args, scope)

    def built_in(name: str, args: tuple[Expr, ...], scope: frozenset[str]) -> Expr:
        least, most = ARITIES[name]
        if not least <= len(args) <= most:
            wanted = least if least == most else f"at least {least}" if most == MANY else f"{least} to {most}"
            raise fail(f"{name} takes {wanted} argument{'s' * (most > 1)}, not {len(args)}", name)
        if name not in BINDING:
            return Expr(name, tuple(visit(arg, scope) for arg in args))
        body, bound, *outer = args
        if bound.op != "var":
            raise fail(f"the second argument of {name} must be the name of its variable", name)
        if name == "diff" and len(args) < 4 and bound.value not in scope:
            raise unknown("name", bound.value, scope)
        return Expr(name, (visit(body, scope | bound.free), bound, *(visit(arg, scope) for arg in outer)))

    return visit(tree, frozenset(variables))
