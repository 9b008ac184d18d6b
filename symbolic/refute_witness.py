"""What a reader is shown of a point at which a claim fails."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache

from flint import arb, ctx, fmpq

from claimkit.core.definedness import defined
from claimkit.core.evaluate import Diverges, Undefined, Unknown
from claimkit.core.evidence import Comparison, Outcome, Witness
from claimkit.core.expr import (
    LIMITS,
    RELATIONS,
    ZERO,
    Expr,
    all_of,
    conjuncts,
    eq,
    is_infinite,
    negate,
    num,
    substitute,
    subterms,
)
from claimkit.core.lower import lower
from claimkit.core.parser import parse
from claimkit.core.printer import show
from claimkit.core.problem import Point, Problem, Root
from claimkit.core.syntax import Statement
from claimkit.core.task import Deadline
from claimkit.numeric.balls import Ball, ball, decide, fraction, precisions, scope_at
from claimkit.numeric.candidates.programs import Meter, Program, Spent
from claimkit.numeric.reproduce import script

Shows = Callable[[Expr], bool]  # whether the prover proves a formula without variables
_MOST_BITS = 4096
_MOST_LINES = 12
_LONGEST = 400


def value_text(value: Expr) -> str:
    """A constant in the claim language, as a decimal if that is exact and easier to read."""
    written = show(value)
    if value.op != "num" or len(written) <= 5:
        return written
    top, bottom = value.value.numerator, value.value.denominator
    places = bottom.bit_length()
    if 10**places % bottom:
        return written
    sign, digits, _ = Decimal(top * 10**places // bottom).as_tuple()
    kept = "".join(map(str, digits)).rstrip("0")
    decimal = Decimal(f"{'-' * sign}{kept}e{len(digits) - len(kept) - places}")
    plain, scientific = f"{decimal:f}", f"{decimal:e}".replace("e+", "e")
    shortest = plain if len(plain) <= len(scientific) + 4 else scientific
    return shortest if len(shortest) < len(written) else written


def read_point(texts: Mapping[str, str]) -> Point:
    equations = lower(Statement(holds=tuple(eq(parse(text), ZERO) for text in texts.values()))).holds
    return {name: equation.args[0] for name, equation in zip(texts, equations, strict=True)}


def describe(
    problem: Problem,
    point: Point,
    outcome: Outcome,
    shows: Shows,
    *,
    root: Root | None = None,
    culprit: Expr | None = None,
) -> Witness:
    """The witness for a point at which the claim is false, or at which a term (`culprit`?) is undefined."""
    if root is not None:
        return _at_root(point, root, culprit if outcome is Outcome.UNDEFINED else None)
    texts = {name: value_text(value) for name, value in point.items()}
    hypotheses = [part for assumption in problem.assume for part in conjuncts(assumption)]
    if outcome is Outcome.UNDEFINED:
        term = _undefined_term(problem, point, shows) or (
            show(culprit, _LONGEST) if culprit is not None else ""
        )
        reached = (_comparison(part, point) for part in _before_undefined(hypotheses, point))
        return Witness(texts, tuple(reached), undefined=term)
    met = tuple(_comparison(part, point, True) for part in hypotheses[:_MOST_LINES] if part.op in RELATIONS)
    if problem.exists:
        return Witness(texts, met)
    broken = _broken(conjuncts(problem.conclusion), point, shows)
    links = (link for part in broken for link in _false_relations(part, point))
    failing = tuple(_comparison(link, point, holds) for link, holds in links)[:_MOST_LINES]
    ends = _ends(problem, broken[0], point, shows) if broken else None
    return Witness(texts, met, failing, ends, script=script(problem, point))


def _at_root(point: Point, root: Root, culprit: Expr | None) -> Witness:
    ends = f"{value_text(root.low)} and {value_text(root.high)}"
    where = f"a root of {show(root.term, _LONGEST)} between {ends}"
    texts = {name: where if value.value == root.name else value_text(value) for name, value in point.items()}
    return Witness(texts, undefined="" if culprit is None else show(culprit, _LONGEST))


def _decided(formula: Expr, point: Point) -> bool | None:
    try:
        return decide(formula, point, most_bits=_MOST_BITS)
    except Undefined:
        return None


def _proved(formula: Expr, point: Point, shows: Shows) -> bool:
    return shows(substitute(all_of((defined(formula), formula)), point))


def _broken(parts: Sequence[Expr], point: Point, shows: Shows) -> list[Expr]:
    """The parts of a false conjunction that are shown to be false."""
    truths = {part: _decided(part, point) for part in parts}
    if false := [part for part in parts if truths[part] is False]:
        return false
    doubtful = [part for part in parts if truths[part] is None]
    return doubtful if len(doubtful) == 1 else [p for p in doubtful[:6] if _proved(negate(p), point, shows)]


def _false_relations(formula: Expr, point: Point) -> Iterator[tuple[Expr, bool | None]]:
    """The comparisons that make a false formula false."""
    if formula.op in RELATIONS:
        yield formula, False
    elif formula.op in ("and", "or"):
        for part in formula.args:
            if formula.op == "or" or _decided(part, point) is False:
                yield from _false_relations(part, point)


def _ends(problem: Problem, link: Expr, point: Point, shows: Shows) -> Comparison | None:
    """The comparison that the chain around `link` implies of its first and last terms."""
    links = next((conjuncts(held) for held in problem.holds if link in conjuncts(held)), (link,))

    def joined(first: Expr, second: Expr) -> bool:
        return first.op in RELATIONS and second.op in RELATIONS and first.args[1] is second.args[0]

    start = stop = links.index(link)
    while start > 0 and joined(links[start - 1], links[start]):
        start -= 1
    while stop + 1 < len(links) and joined(links[stop], links[stop + 1]):
        stop += 1
    used = {part.op for part in links[start : stop + 1]} - {"=="}
    if start == stop or not (used <= {"<", "<="} or used <= {">", ">="}):
        return None
    whole = Expr(min(used, key=len, default="=="), (links[start].args[0], links[stop].args[1]))
    holds = _decided(whole, point)
    if holds is None:
        holds = (
            True if _proved(whole, point, shows) else False if _proved(negate(whole), point, shows) else None
        )
    return _comparison(whole, point, holds)


def _before_undefined(hypotheses: Sequence[Expr], point: Point) -> Iterator[Expr]:
    for part in hypotheses[:_MOST_LINES]:
        if _decided(defined(part), point) is not True:
            return
        if part.op in RELATIONS:
            yield part


def _undefined_term(problem: Problem, point: Point, shows: Shows) -> str:
    reached = problem.admitted if problem.exists else all_of((problem.admitted, problem.conclusion))
    try:
        decide(reached, point, most_bits=256)
    except Undefined as undefined:
        return show(undefined.term, _LONGEST)
    return ""


def _comparison(relation: Expr, point: Point, holds: bool | None = None) -> Comparison:
    """Both sides, to as many digits as it takes to tell them apart."""
    sides = [substitute(side, point) for side in relation.args]
    digits, values = 15, [_value(side, 64) for side in sides]
    for bits in precisions(_MOST_BITS):
        values = [_value(side, bits) for side in sides]
        left, right = values
        if isinstance(left, str) or isinstance(right, str) or all(isinstance(v, fmpq) for v in values):
            break
        with ctx.workprec(bits):
            gap, size = abs(ball(left) - ball(right)), abs(ball(left)) + abs(ball(right))
            if gap.rel_accuracy_bits() > 12:
                digits = max(digits, int(float((size / gap).log()) / 2.3) + 4)
                break
    if holds is None:
        holds = _decided(relation, point)
    left_text, right_text = (show(side, _LONGEST) for side in relation.args)
    left_value, right_value = (_value_text(value, min(digits, 80)) for value in values)
    return Comparison(left_text, relation.op, right_text, left_value, right_value, holds)


@lru_cache(maxsize=64)
def _value(term: Expr, bits: int) -> Ball | str:
    if is_infinite(term):
        return show(term)
    with ctx.workprec(bits):
        try:
            return scope_at({}).value(term)
        except Diverges as divergence:
            return "oo" if divergence.sign > 0 else "-oo"
        except (Unknown, Undefined):
            pass
    if any(node.op in LIMITS for node in subterms(term)):
        with ctx.workprec(64), suppress(Spent):
            (guess,) = Program([term], (), Meter(Deadline(1)))(())
            if guess.is_finite():
                return f"about {'0' if guess.contains(0) else guess.str(12, radius=False)}"
    return "not computed" if bits >= _MOST_BITS or term.size > 200 else _value(term, bits * 8)


def _value_text(value: Ball | str, digits: int) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, fmpq) and value.height_bits() <= 130:
        return value_text(num(fraction(value)))
    with ctx.workprec(4 * digits + 20):
        enclosure: arb = ball(value)
        written = enclosure.str(digits).strip("[]")
    return f"0 {written}" if written.startswith("+/-") else written
