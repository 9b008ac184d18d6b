"""Tactics for whole numbers: exhaustion, induction, and steps to infinity."""

from __future__ import annotations

import math

from claimkit.core.expr import OO, Expr, is_infinite, make, num, substitute, subterms, var
from claimkit.numeric.balls import fraction
from claimkit.symbolic import binders
from claimkit.symbolic.attempt import BRANCH, Attempt, Tries
from claimkit.symbolic.kernel import descent, enclosures, logic
from claimkit.symbolic.kernel.binders import term_by_term as term_by_term_rule
from claimkit.symbolic.kernel.proof import gap
from claimkit.symbolic.kernel.ranges import box_of
from claimkit.symbolic.shapes import bounds_of, is_algebraic

_RECURRENT = ("sum", "product", "gamma", "loggamma", "factorial", "binomial", "digamma", "polygamma", "^")


def exhaustion(attempt: Attempt) -> Tries:
    box = box_of(attempt.facts, attempt.goal.names) or {}
    counts = {name: int((x.high - x.low + 1).floor()) for name, x in box.items() if x.whole and x.is_bounded}
    # A case that evaluation settles is much cheaper than one that needs a proof.
    most = (4, 40, 400) if counts.keys() < box.keys() else (40, 4_000, 400_000)
    allowed = most[(attempt.depth > 0) + (attempt.depth >= 2 * BRANCH)]
    names = sorted(counts, key=counts.__getitem__)
    while names and math.prod(map(counts.__getitem__, names)) > (
        allowed if len(names) == len(counts) else 40
    ):
        names.pop()
    if names:
        yield attempt.by(enclosures.exhaustion, tuple(names), attempt.pause)


def term_by_term(attempt: Attempt) -> Tries:
    yield attempt.by(term_by_term_rule)


def _recurrent(formula: Expr, name: str) -> bool:
    """Whether the formula at n + 1 can be written in the atoms that it has at n."""
    return any(
        node.op in _RECURRENT and name in (node.args[1] if node.op == "^" else node).free
        for node in subterms(formula)
    )


def induction(attempt: Attempt) -> Tries:
    whole = [
        fact.args[0].value for fact in attempt.facts if fact.op == "integer" and fact.args[0].op == "var"
    ]
    for name in whole:
        stepped = substitute(attempt.formula, {name: var(name) - 1})
        if (
            not _recurrent(attempt.formula, name)
            or attempt.prover.notes.get(("inducting", name))
            or stepped in attempt.facts
        ):
            continue
        bounds = bounds_of(attempt, name)
        first, last = bounds.lows[0], bounds.highs[0]
        where = (box_of(attempt.facts) or {})[name]
        if not is_infinite(first):
            first = num(fraction(where.low)) if not first.free else first
            attempt.prover.notes["inducting", name] = True
            try:
                proof = attempt.by(descent.induction, name, first, last if last.free else OO, cost=BRANCH)
            finally:
                del attempt.prover.notes["inducting", name]
            yield proof


def steps(attempt: Attempt) -> Tries:
    """Follows a term down to its limit, and sets the first few whole values apart."""
    term, relation = gap(attempt.formula)
    if is_algebraic(term) and attempt.depth < 3 * BRANCH:
        return
    box = box_of(attempt.facts, term.free) or {}
    for name in sorted(term.free):
        x, bounds = var(name), bounds_of(attempt, name)
        low = bounds.lows[0]
        if is_infinite(low) or bounds.highs != [OO]:
            continue
        has_gamma = any(n.op in ("gamma", "digamma", "polygamma") and name in n.free for n in subterms(term))
        if has_gamma and attempt.plausible(make(relation, term, substitute(term, {name: x + 1}))):
            limit = binders.value_of(attempt, make("limit", term, x, OO))
            if limit is not None:
                yield attempt.by(descent.steps_to_infinity, name, low, limit, cost=1)
        if box[name].whole and not low.free and box[name].low < 12 and attempt.depth >= 3 * BRANCH:
            yield attempt.by(logic.two_cases, x >= fraction(box[name].low) * 2 + 4, cost=2 * BRANCH)
