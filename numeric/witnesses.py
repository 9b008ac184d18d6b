"""The points in earlier evidence, read back from their text."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress

from claimkit.core.errors import ClaimkitError
from claimkit.core.evidence import Evidence, Outcome
from claimkit.core.expr import ZERO, eq
from claimkit.core.lower import lower
from claimkit.core.parser import parse
from claimkit.core.problem import Point
from claimkit.core.syntax import Statement


def read_point(texts: Mapping[str, str]) -> Point:
    equations = lower(Statement(holds=tuple(eq(parse(text), ZERO) for text in texts.values()))).holds
    return {name: equation.args[0] for name, equation in zip(texts, equations, strict=True)}


def confirmed_point(earlier: Sequence[Evidence]) -> Point | None:
    """Where the claim was shown to be false or undefined."""
    for item in earlier:
        if item.outcome in (Outcome.REFUTED, Outcome.UNDEFINED) and item.witness and item.witness.point:
            with suppress(ClaimkitError):  # a root has no text in the language
                return read_point(item.witness.point)
    return None
