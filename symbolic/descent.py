"""Descent by derivatives from the points where a bound is tight, and bisection where it is not."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from itertools import pairwise

from flint import fmpq

from claimkit.core.definedness import continuous
from claimkit.core.derivative import NoDerivative, derivative
from claimkit.core.expr import (
    ONE,
    OO,
    PI,
    ZERO,
    E,
    Expr,
    is_infinite,
    make,
    negate,
    num,
    substitute,
    var,
)
from claimkit.core.functions import log, sqrt
from claimkit.numeric.balls import ball, fraction
from claimkit.numeric.intervals import Interval
from claimkit.symbolic import binders
from claimkit.symbolic.attempt import BRANCH, Attempt, Tactic, Tries
from claimkit.symbolic.kernel import algebra, descent, enclosures, logic
from claimkit.symbolic.kernel.descent import End
from claimkit.symbolic.kernel.polynomials import Poly
from claimkit.symbolic.kernel.proof import Declined, gap
from claimkit.symbolic.kernel.ranges import box_of
from claimkit.symbolic.samples import Sample, at_share
from claimkit.symbolic.shapes import (
    bounds_of,
    grouped,
    guessed_zeros,
    is_algebraic,
    monomial_poly,
    sign_condition,
    zeros,
)

# Atoms that a derivative removes, once they stand alone.
FLEETING = ("log", "atan", "asin", "erf", "integral", "digamma", "polygamma")
_EDGES = [fmpq(1, 2**k) for k in (14, 11, 9, 7, 6)]
_GRID = [*_EDGES, *(fmpq(k, 31) for k in range(1, 31)), *(1 - share for share in reversed(_EDGES))]


def bisect(attempt: Attempt) -> Tries:
    term, relation = gap(attempt.formula)
    box = box_of(attempt.facts, term.free)
    if box is None or relation == "==" or not 1 <= len(term.free) <= 8 or binders.is_dear(term):
        return
    if not attempt.remembered(("tight", term), lambda: _is_tight(attempt, term)):
        bounded = all(box[name].is_bounded for name in term.free)
        boxes = (400 if attempt.depth < 3 * BRANCH else 4000) if bounded else 40
        if attempt.first_time(("bisect", boxes)):
            yield attempt.by(enclosures.bisection, boxes, attempt.pause)


def _is_tight(attempt: Attempt, term: Expr) -> bool:
    """Whether the term seems to reach zero, or tend to it, at a sample or an end."""
    box = box_of(attempt.facts, term.free) or {}
    for index, sample in enumerate(attempt.samples()):
        if not sample.sign(term):
            return True
        if index >= (1 if len(term.free) == 1 else 4):
            continue
        for name in sorted(term.free):
            places = [
                at_share(box[name]._replace(whole=False), s)
                for k in (40, 80)
                for s in (fmpq(1, 2**k), 1 - fmpq(1, 2**k))
            ]
            values = [Sample({**sample.values, name: x}).value(term) for x in places if x is not None]
            for far, close in zip(values[:2], values[2:], strict=False):
                if far is not None and close is not None and not abs(ball(close)) > abs(ball(far)) / 4:
                    return True
            for other in (fmpq(0), fmpq(1), *sample.values.values()):
                inside = not box[name].meet(Interval(other, other, False, False)).is_empty
                if inside and not Sample({**sample.values, name: other}).sign(term):
                    return True
    return False


def descend(attempt: Attempt, poly: Poly) -> Tries:
    names = sorted(
        poly.expr.free, key=lambda n: (sum(b.expr.size for b in poly.atoms if n in b.expr.free), n)
    )
    views = [(name, divisor) for name in names for divisor in _divisors(attempt, poly, name)]
    if len(names) > 1:
        views.sort(key=lambda view: _intricacy(attempt, _slope(attempt, view[0], poly.expr / view[1])))
    on_a_line = len(attempt.goal.names) == 1 and attempt.formula.op != "=="
    strategies = [_along_a_line] if on_a_line else [_from_an_end, _from_within, _concave]
    if any(base.expr.free and _is_of_the_gamma_family(base.expr) for base in poly.atoms):
        strategies.insert(0, _by_steps)
    for strategy in strategies:
        for name, divisor in views:
            follow = partial(strategy, name=name)
            yield from follow(attempt) if divisor is ONE else _off_the_ends(attempt, name, divisor, follow)


def _intricacy(attempt: Attempt, slope: Expr) -> tuple[int, int]:
    """The transcendental atoms and the terms that are left in a derivative, in its hardest factor."""
    try:
        factors = [Poly.of(base) for base in attempt.form(slope).factored[1]]
    except Declined:
        return 100, 0
    sizes = [
        (sum(not is_algebraic(b.expr) for b in f.atoms), len(f.terms)) for f in factors if len(f.terms) > 1
    ]
    return max(sizes, default=(0, 0))


def _is_of_the_gamma_family(term: Expr) -> bool:
    return (term.args[0] if term.op == "log" else term).op in ("gamma", "digamma", "polygamma")


def _by_steps(attempt: Attempt, name: str) -> Tries:
    """Compares f(x) with f(x + 1), in which a recurrence has removed gamma and its relatives."""
    (term, relation), x, bounds = gap(attempt.formula), var(name), bounds_of(attempt, name)
    following = substitute(term, {name: x + 1})
    if is_infinite(bounds.lows[0]) or not attempt.plausible(make(relation, term, following)):
        return
    if not any(
        name in b.expr.free and _is_of_the_gamma_family(b.expr)
        for b in attempt.form(term - following).cleared[1].atoms
    ):
        limit = binders.value_of(attempt, make("limit", term, x, OO))
        if limit is not None and attempt.plausible(limit >= 0):
            yield attempt.by(descent.steps_to_infinity, name, bounds.lows[0], limit, cost=1)


def _divisors(attempt: Attempt, poly: Poly, name: str) -> Iterator[Expr]:
    """What to divide by before differentiating: the coefficient of an atom that will then vanish, or 1."""
    fleeting = [b for b in poly.atoms if b.expr.op in FLEETING and name in b.expr.free]
    if fleeting:
        outermost = [b for b in fleeting if not is_algebraic(b.expr.args[-1])]
        groups = grouped(poly, (outermost or fleeting).__contains__)
        top = groups[max(groups, key=lambda m: (sum(e for _, e in m), monomial_poly(m).expr.size))]
        if name in top.expr.free and (side := attempt.sign(top.expr)):
            yield (top * side).expr
    yield ONE


def _off_the_ends(attempt: Attempt, name: str, divisor: Expr, then: Tactic) -> Tries:
    """Divides, setting apart first any end at which the divisor may vanish."""
    if not attempt.holds(divisor > 0):
        for side in (1, -1):
            end = bounds_of(attempt, name).on(side)[0]
            inside = var(name) > end if side > 0 else var(name) < end
            if (
                not is_infinite(end)
                and not attempt.holds(inside)
                and not attempt.holds(substitute(divisor, {name: end}) > 0)
            ):
                yield attempt.by(
                    logic.two_cases,
                    inside,
                    then=lambda case, i=inside: (
                        _off_the_ends(case, name, divisor, then) if i in case.facts else [case.solve()]
                    ),  # type: ignore[misc]
                )
                return
    yield attempt.by(algebra.divide_by, divisor, then=then)


def _slope(attempt: Attempt, name: str, term: Expr | None = None) -> Expr:
    try:
        slope = derivative(gap(attempt.formula)[0] if term is None else term, name)
    except NoDerivative:
        return ZERO / ZERO
    try:
        return attempt.form(slope).cancelled().expr
    except Declined:
        return slope


def _end(attempt: Attempt, name: str, at: Expr, side: int) -> End | None:
    """The end, if the goal's term seems to have the right sign there."""
    term, relation = gap(attempt.formula)
    if not is_infinite(at) and attempt.holds(substitute(continuous(term, name), {name: at})):
        end, value = End(at), substitute(term, {name: at})
    else:
        op = "limit" if is_infinite(at) else "limit_right" if side > 0 else "limit_left"
        found = binders.value_of(attempt, make(op, term, var(name), at))
        if found is None:
            return None
        end, value = End(at, found), found
    return end if attempt.plausible(make("==" if relation == "==" else ">=", value, 0)) else None


def _touches(attempt: Attempt, name: str, *ends: End) -> bool:
    """Whether a strict goal has to get its strictness from the derivative."""
    term, relation = gap(attempt.formula)
    values = (substitute(term, {name: end.at}) if end.limit is None else end.limit for end in ends)
    return relation == ">" and any(
        not is_infinite(value) and not all(sample.sign(value) > 0 for sample in attempt.samples())
        for value in values
    )


def _monotone(attempt: Attempt, name: str, at: Expr, side: int, cost: int) -> Tries:
    end = _end(attempt, name, at, side)
    if end is None:
        return
    strictly = _touches(attempt, name, end)
    inside = var(name) > at if side > 0 else var(name) < at
    if (strictly or end.limit is not None) and not is_infinite(at) and not attempt.holds(inside):
        yield attempt.by(
            logic.two_cases,
            inside,
            then=lambda case: (
                _monotone(case, name, at, side, cost) if inside in case.facts else [case.solve()]
            ),
        )
        return
    fars: list[Expr | None] = [bounds_of(attempt, name).on(-side)[0]]
    if len(attempt.goal.names) > 1 and sum(name in fact.free for fact in attempt.facts) > 1:
        fars.append(None)
    for far in fars:
        facts = descent.inside(attempt.goal, name, *(at, far)[::side])
        slope = derivative(gap(attempt.formula)[0], name)
        if attempt.on(attempt.formula, facts).sign(slope) in (side, 0):
            yield attempt.by(descent.monotone, name, end, side, far, strictly=strictly, cost=cost)
            if attempt.formula.op != "==":
                return


def _from_an_end(attempt: Attempt, name: str) -> Tries:
    slope = _slope(attempt, name)
    side = attempt.sign(slope)
    if side is None or slope is ZERO / ZERO:
        return
    for direction in (side,) if side else (1, -1):
        ends = bounds_of(attempt, name).on(direction)
        for at in ends[:2]:
            yield from _monotone(attempt, name, at, direction, BRANCH if side else 1)
        if side and len(ends) > 1 and attempt.sign(ends[0] - ends[1]) is None:
            yield attempt.by(logic.two_cases, ends[0] >= ends[1], cost=BRANCH)


def _both_ways(attempt: Attempt, name: str, centre: Expr, cost: int) -> Tries:
    above = var(name) >= centre
    if attempt.holds(above):
        yield from _monotone(attempt, name, centre, 1, cost)
    elif attempt.holds(negate(above)):
        yield from _monotone(attempt, name, centre, -1, cost)
    else:
        yield attempt.by(
            logic.two_cases,
            above,
            then=lambda case: _monotone(case, name, centre, 1 if above in case.facts else -1, cost),
        )


def _from_within(attempt: Attempt, name: str) -> Tries:
    """Descends to both sides from a point where the term is least."""
    slope, x = _slope(attempt, name), var(name)
    side = attempt.sign(slope)
    if side or slope is ZERO / ZERO:
        return
    solved = list(zeros(attempt, attempt.form(slope), name)) if side is None else []
    term = gap(attempt.formula)[0]
    for centre in dict.fromkeys((*solved, *guessed_zeros(term, name))):
        if name not in centre.free and attempt.sign((x - centre) * slope) == (1 if side is None else 0):
            value = substitute(term, {name: centre})
            if attempt.plausible(value >= 0):
                yield from _both_ways(attempt, name, centre, BRANCH if side is None else 1)
            elif attempt.sign(x - centre) is None:
                yield attempt.by(logic.two_cases, x >= centre, cost=BRANCH)
    if side is None:
        for base, power in attempt.form(slope).factored[1].items():
            if power % 2 == 1 and base.expr.size <= 7 and attempt.sign(base.expr) is None:
                yield attempt.by(logic.two_cases, sign_condition(attempt, base.expr), cost=BRANCH)
                break


def _concave(attempt: Attempt, name: str) -> Tries:
    slope = _slope(attempt, name)
    if attempt.sign(slope) is not None or attempt.formula.op == "==":
        return
    bounds = bounds_of(attempt, name)
    core = algebra.product_of(algebra.essential_factors(attempt.algebra, slope, ">"))
    for weight in dict.fromkeys((ONE, attempt.form(slope / core).cancelled().expr)):
        if attempt.sign(_slope(attempt, name, slope / weight)) == -1:
            low, high = _end(attempt, name, bounds.lows[0], 1), _end(attempt, name, bounds.highs[0], -1)
            if low and high:
                strictly = _touches(attempt, name, low, high)
                yield attempt.by(
                    descent.least_at_the_ends, name, low, high, weight, strictly=strictly, cost=BRANCH
                )


def _along_a_line(attempt: Attempt, name: str) -> Tries:
    """One variable: reads the shape of the graph, and cuts it into monotone pieces and a loose middle."""
    term, slope, x = gap(attempt.formula)[0], _slope(attempt, name), var(name)
    where = (box_of(attempt.facts, [name]) or {})[name]._replace(whole=False)
    places = [place for share in _GRID if (place := at_share(where, share)) is not None]
    signs = [(place, side) for place in places if (side := Sample({name: place}).sign(slope))]
    if not signs:
        return
    turns = [(a, b, side) for (a, before), (b, side) in pairwise(signs) if side != before]
    bounds = bounds_of(attempt, name)
    if not turns:
        side = signs[0][1]
        yield from _monotone(attempt, name, bounds.on(side)[0], side, 1)
        return
    for a, b, side in turns[:6]:
        if side > 0 and (zero := _exact_zero(attempt, term, slope, name, a, b)) is not None:
            if len(turns) == 1:
                yield from _both_ways(attempt, name, zero, 1)
            yield attempt.by(logic.two_cases, x >= zero, cost=1)
            return
    if len(turns) == 1 and attempt.depth >= BRANCH:
        yield from _concave(attempt, name)
    for side, (place, rising), (a, b, _) in ((1, signs[0], turns[0]), (-1, signs[-1], turns[-1])):
        end = bounds.on(side)[0]
        close = at_share(where, fmpq(1, 2**60) if side > 0 else 1 - fmpq(1, 2**60))
        if not is_infinite(end) and close is not None and _is_loose(term, name, end):
            continue
        turn = a if side > 0 else b
        reach = min(abs(turn - place) / 4, max(abs(turn), fmpq(1)) / 2)
        if not reach:
            continue
        cut = _simplest(*sorted((fraction(turn - side * reach / 2), fraction(turn - side * reach))))
        outer = x < cut if side > 0 else x > cut
        start = end if rising == side else num(cut)

        def piece(case: Attempt, outer: Expr = outer, start: Expr = start, rising: int = rising) -> Tries:
            yield from _monotone(case, name, start, rising, 0) if outer in case.facts else [case.solve()]

        yield attempt.by(logic.two_cases, outer, then=piece, cost=1)
        return


def _is_loose(term: Expr, name: str, end: Expr) -> bool:
    return Sample({}).sign(substitute(term, {name: end})) > 0


def _simplest(low: Fraction, high: Fraction) -> Fraction:
    """A dyadic number with few digits in a range."""
    scale = Fraction(1, 2**20)
    while math.ceil(low * scale) > high * scale:
        scale *= 2
    return math.ceil(low * scale) / scale


def _exact_zero(attempt: Attempt, term: Expr, slope: Expr, name: str, a: fmpq, b: fmpq) -> Expr | None:
    """The point between a and b where the term is least, if it is zero there or the point has a closed form."""
    for solution in zeros(attempt, attempt.form(slope), name):
        value = Sample({}).value(solution)
        if value is not None and ball(a) < ball(value) < ball(b):
            return solution
    for _ in range(40):
        middle = (a + b) / 2
        a, b = (a, middle) if Sample({name: middle}).sign(slope) > 0 else (middle, b)
    at = float(a)
    shapes: list[tuple[float, Callable[[Expr], Expr]]] = [
        (at, lambda r: r),
        (at / math.pi, lambda r: r * PI),
        (at * abs(at), lambda r: sqrt(r) if at > 0 else -sqrt(-r)),
    ]
    if abs(at) < 20:
        shapes += [(math.exp(at), log), (at / math.e, lambda r: r * E)]
    for number, shape in shapes:
        near = Fraction(number).limit_denominator(1000)
        if abs(near - number) < 1e-9 * (1 + abs(number)):
            point = shape(num(near))
            if not Sample({}).sign(substitute(term, {name: point})):
                return attempt.form(point).expr
    return None
