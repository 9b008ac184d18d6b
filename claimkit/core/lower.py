"""From a statement as it was read to a problem in the scalar language."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction
from functools import reduce

from claimkit.core.definedness import defined
from claimkit.core.errors import FormulaError
from claimkit.core.expr import (
    BINDERS,
    FORMULAS,
    MINUS_OO,
    ONE,
    OO,
    RELATIONS,
    TRUE,
    ZERO,
    Expr,
    all_of,
    any_of,
    conjuncts,
    eq,
    fresh,
    implies,
    is_infinite,
    make,
    negate,
    num,
    var,
)
from claimkit.core.functions import ABBREVIATIONS, FUNCTIONS
from claimkit.core.printer import show
from claimkit.core.problem import Problem, Variable
from claimkit.core.syntax import Range, Statement

Environment = Mapping[str, Expr]
MAX_ORDER = 100


def lower(statement: Statement) -> Problem:
    lowering = _Lowering(statement)
    environment = {name: var(name) for name, _ in (*statement.forall, *statement.exists)}
    return Problem(
        forall=tuple(lowering.variable(name, where, environment) for name, where in statement.forall),
        assume=tuple(lowering.formula(formula, environment) for formula in statement.assume),
        holds=tuple(lowering.formula(formula, environment) for formula in statement.holds),
        exists=tuple(lowering.variable(name, where, environment) for name, where in statement.exists),
        choose=tuple((name, lowering.term(value, environment)) for name, value in statement.choose),
    )


def _fault(cause: str, node: Expr) -> FormulaError:
    return FormulaError(cause, text=show(node, 200))


class _Lowering:
    def __init__(self, statement: Statement) -> None:
        self.definitions = {definition.name: definition for definition in statement.definitions}

    def variable(self, name: str, where: Range, environment: Environment) -> Variable:
        low, high = self.end(where.low, environment), self.end(where.high, environment)
        if low is OO or high is MINUS_OO:
            raise FormulaError(f"the range of {name} runs backwards: -oo is its lower end, and oo its upper")
        choices = tuple(self.term(choice, environment) for choice in where.choices)
        return Variable(name, where.integer, low, high, where.low_open, where.high_open, choices)

    def formula(self, node: Expr, environment: Environment) -> Expr:
        lowered = self.any(node, environment)
        if lowered.op not in FORMULAS:
            raise _fault("expected a statement, such as a comparison, but found a number", node)
        return lowered

    def end(self, node: Expr, environment: Environment) -> Expr:
        """A term, or an infinity."""
        lowered = self.any(node, environment)
        if lowered.op in FORMULAS:
            raise _fault(
                "expected a number, but found a statement; indicator(...) turns one into 0 or 1", node
            )
        return lowered

    def term(self, node: Expr, environment: Environment) -> Expr:
        lowered = self.end(node, environment)
        if is_infinite(lowered):
            raise FormulaError(
                "oo is no number: it can only be an end, or a side of a comparison", culprit="oo"
            )
        return lowered

    def any(self, node: Expr, environment: Environment) -> Expr:
        def terms() -> list[Expr]:
            return [self.term(arg, environment) for arg in node.args]

        def formulas() -> list[Expr]:
            return [self.formula(arg, environment) for arg in node.args]

        match node:
            case Expr("num" | "pi" | "e" | "oo"):
                return node
            case Expr("decimal"):
                return num(Fraction(node.value))
            case Expr("var"):
                return environment[node.value]
            case Expr("call"):
                return self.call(node, environment)
            case Expr("neg", (operand,)):
                lowered = self.end(operand, environment)
                return OO if lowered is MINUS_OO else -lowered
            case Expr("min" | "max" as op):
                return reduce(lambda a, b: make(op, a, b), terms())
            case Expr(op) if op in FUNCTIONS or op == "integer":
                return make(op, *terms())
            case Expr(op) if op in ABBREVIATIONS:
                return ABBREVIATIONS[op](*terms())
            case Expr(op, sides) if op in RELATIONS:
                return make(op, *(self.end(side, environment) for side in sides))
            case Expr("and" | "chain"):
                return all_of(formulas())
            case Expr("or"):
                return any_of(formulas())
            case Expr("not"):
                return negate(*formulas())
            case Expr("implies"):
                return implies(*formulas())
            case Expr("iff"):
                left, right = formulas()
                return all_of((implies(left, right), implies(right, left)))
            case Expr("indicator"):
                return make("cases", *formulas(), ONE, TRUE, ZERO)
            case Expr("cases", args):
                return self.cases(args, environment)
            case Expr(op) if op in BINDERS:
                return self.binder(node, environment)
        raise _fault("this form has no meaning here", node)

    def cases(self, args: tuple[Expr, ...], environment: Environment) -> Expr:
        lowered = []
        for condition, value in zip(args[::2], args[1::2], strict=False):
            lowered += [self.formula(condition, environment), self.term(value, environment)]
        if len(args) % 2:
            lowered += [TRUE, self.term(args[-1], environment)]
        return make("cases", *lowered)

    def binder(self, node: Expr, environment: Environment) -> Expr:
        body, bound, *outer = node.args
        taken = {name for free in body.free - bound.free for name in environment[free].free}
        variable = var(fresh(bound.value, taken))
        lowered = self.term(body, {**environment, bound.value: variable})
        if node.op == "diff":
            order = self.term(outer[0], environment) if outer else ONE
            if order.op != "num" or order.value not in range(1, MAX_ORDER + 1):
                raise _fault(f"the order of diff must be a whole number from 1 to {MAX_ORDER}", node)
            return make(
                "diff", lowered, variable, order, self.term(outer[1] if outer[1:] else bound, environment)
            )
        ends = [self.end(end, environment) for end in outer]
        if node.op in ("sum", "product") and (ends[0] is OO or ends[1] is MINUS_OO):
            raise _fault(f"a {node.op} cannot start at oo or end at -oo", node)
        return make(node.op, lowered, variable, *ends)

    def call(self, node: Expr, environment: Environment) -> Expr:
        definition = self.definitions[node.value]
        if len(node.args) != len(definition.parameters):
            wanted = len(definition.parameters)
            cause = f"{definition.name} takes {wanted} argument{'s' * (wanted != 1)}, not {len(node.args)}"
            raise FormulaError(cause, culprit=definition.name)
        args = [self.term(arg, environment) for arg in node.args]
        body = self.any(definition.body, dict(zip(definition.parameters, args, strict=True)))
        return requiring(args, body)


def requiring(terms: list[Expr], value: Expr) -> Expr:
    """`value`, but undefined wherever one of `terms` is: f(1/0) has no value, whatever f is."""
    doubtful = [term for term in terms if defined(term) is not TRUE]
    if not doubtful:
        return value
    ensured = set(conjuncts(defined(value)))
    guard = all_of(eq(term, term) for term in doubtful if not ensured.issuperset(conjuncts(defined(term))))
    if guard is TRUE:
        return value
    return all_of((guard, value)) if value.op in FORMULAS else make("cases", guard, value)
