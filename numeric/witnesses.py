"""The points in earlier evidence, read back from their text."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from claimkit.core.claim import Claim, problem_of
from claimkit.core.errors import ClaimkitError
from claimkit.core.evidence import Evidence, Outcome
from claimkit.core.problem import Point


def read_point(written: Mapping[str, str]) -> Point | None:
    try:
        problem = problem_of(Claim("point", holds=[f"{text} < oo" for text in ("0", *written.values())]))
    except ClaimkitError:
        return None
    return {name: f.args[0] for name, f in zip(written, problem.holds[1:], strict=True)} if problem else None


def confirmed_point(earlier: Sequence[Evidence]) -> Point | None:
    """Where the claim was shown to be false or undefined."""
    for item in earlier:
        if item.outcome in (Outcome.REFUTED, Outcome.UNDEFINED) and item.witness and item.witness.point:
            return read_point(item.witness.point)
    return None
