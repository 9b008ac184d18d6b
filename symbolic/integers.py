"""Tactics for whole numbers: exhaustion and induction."""

from __future__ import annotations

import math

from claimkit.core.expr import OO, Expr, is_infinite, num, substitute, subterms, var
from claimkit.numeric.balls import fraction
from claimkit.numeric.intervals import INF
from claimkit.symbolic.attempt import BRANCH, Attempt, Tries
from claimkit.symbolic.kernel import descent, enclosures, logic
from claimkit.symbolic.kernel.binders import term_by_term as term_by_term_rule
from claimkit.symbolic.kernel.ranges import box_of
from claimkit.symbolic.shapes import bounds_of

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


def first_values(attempt: Attempt) -> Tries:
    """Sets the first few whole values apart, since an argument may hold only from some point on."""
    for name, where in (box_of(attempt.facts) or {}).items():
        if where.whole and where.high is INF and -4 <= where.low < 12:
            yield attempt.by(logic.two_cases, var(name) >= abs(fraction(where.low)) * 2 + 4, cost=2 * BRANCH)
