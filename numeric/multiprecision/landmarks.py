"""Where an integrand has kinks, poles and peaks, found in floats.

Quadrature is blind between its nodes. A narrow strip or a far peak is invisible in the integrand's values,
but plain in its parts: the argument of an `abs` changes sign there, or that of an `exp` turns round.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from claimkit.core.derivative import NoDerivative, derivative
from claimkit.core.evaluate import Unknown
from claimkit.core.expr import PI, RELATIONS, Expr, is_infinite, subterms
from claimkit.core.functions import FUNCTIONS, sin
from claimkit.numeric.arrays import Array, Batch

Probe = Callable[[Expr, Array], Array]

MAX_LANDMARKS = 120
_UNIT = np.unique(
    np.concatenate([np.linspace(0, 1, 402), np.logspace(-14, -2, 49), 1 - np.logspace(-14, -2, 49)])
)
_FAR = np.unique(np.concatenate([np.linspace(0, 16, 202), np.logspace(-14, 30, 441)]))
_ZOOM = np.linspace(0, 1, 65)


class Landmark(NamedTuple):
    place: float
    zero_of: Expr | None = None  # a kink or pole, where this term vanishes; otherwise only a place to split


@lru_cache(maxsize=1000)
def _switches(term: Expr, name: str) -> tuple[tuple[Expr, ...], tuple[Expr, ...]]:
    """The terms at whose zeros `term` may not be smooth, and those at whose turns it may have a peak."""
    zeros: list[Expr] = []
    turns: list[Expr] = []
    for node in subterms(term, inside_binders=False):
        if name not in node.free:
            continue
        if node.op in RELATIONS:
            conditions = [node]
        elif node.op in FUNCTIONS:
            function = FUNCTIONS[node.op]
            conditions = [(function.smooth or function.domain)(*node.args)]
            if node.op in ("exp", "cosh", "^"):
                turns += node.args[-1:] if node.op != "^" or name in node.args[1].free else []
            if node.op in ("tanh", "erf", "erfc", "atan", "exp"):  # a steep step
                turns.append(node.args[0] ** 2)
        else:
            conditions = [node.args[2] < node.args[3]] if node.op == "integral" else []
        jumps = node.op in ("floor", "ceil")
        for condition in conditions:
            for part in subterms(condition, inside_binders=False):
                if part.op in RELATIONS and not any(map(is_infinite, part.args)):
                    zeros.append(part.args[0] - part.args[1])
                elif part.op == "integer" and jumps:
                    zeros.append(sin(PI * part.args[0]))
    slopes = []
    for shape in dict.fromkeys([*zeros, *turns]):
        try:
            slopes.append(derivative(shape, name))
        except NoDerivative:
            continue
    return tuple(z for z in dict.fromkeys(zeros) if name in z.free), tuple(
        s for s in slopes if name in s.free
    )


def landmarks(term: Expr, name: str, low: float, high: float, values: Mapping[str, float]) -> list[Landmark]:
    """The places strictly between `low` and `high` at which to split, in order."""

    def at(expr: Expr, places: Array) -> Array:
        return Batch({**values, name: places}).value(expr)

    def roots(expr: Expr, mesh: Array) -> Array:
        signs = np.sign(at(expr, mesh))
        mesh, signs = mesh[np.abs(signs) == 1], signs[np.abs(signs) == 1]
        change = np.flatnonzero(signs[1:] != signs[:-1])[: MAX_LANDMARKS + 1]
        left, right, rows = mesh[change], mesh[change + 1], np.arange(change.size)
        for _ in range(10 if change.size else 0):
            places = left[:, None] + (right - left)[:, None] * _ZOOM
            places[:, -1] = right
            index = np.argmax(np.sign(at(expr, places)) != signs[change, None], axis=1)
            left, right = places[rows, np.maximum(index - 1, 0)], places[rows, index]
        return np.where((left <= 0) & (right >= 0), 0, right)

    zeros, slopes = _switches(term, name)
    mesh = grid(low, high)
    # The turns go first: a narrow strip has one in it, which shows the two changes of sign.
    turns = {slope: roots(slope, mesh) for slope in slopes}
    soft = [
        float(place) for places in turns.values() if places.size <= MAX_LANDMARKS // 4 for place in places
    ]
    found: list[Landmark] = []
    for zero in zeros:
        found += [
            Landmark(float(x), zero)
            for x in roots(zero, np.union1d(mesh, [*soft, *(m.place for m in found)]))
        ]
    if len(found) > MAX_LANDMARKS:
        raise Unknown("the integrand has too many kinks")
    for slope, places in turns.items():
        found += [Landmark(float(x), slope) for x in places if x in soft and _touches(zeros, x, at)]
    heights = np.nan_to_num(np.abs(at(term, mesh)), nan=0, posinf=0) if not _has_binder(term) else 0 * mesh
    if math.isinf(high - low) and heights.any():
        soft.append(float(mesh[np.argmax(heights * np.minimum(np.abs(mesh), 1e6))]))
    for centre in dict.fromkeys(soft) if not _has_binder(term) else ():
        found += [Landmark(place) for place in _around_peak(centre, min(high - low, 64), at, term)]
    if math.isinf(low) and math.isinf(high) and not found:
        found.append(Landmark(0.0))
    return _distinct(found, low, high)


def _has_binder(term: Expr) -> bool:
    return any(node.op in ("integral", "sum", "product") for node in subterms(term))


def _touches(zeros: tuple[Expr, ...], place: float, at: Probe) -> bool:
    """Whether one of `zeros` vanishes here without changing sign, as x^2 does."""
    near = place + np.array([0, 1e-6, -1e-6]) * (abs(place) or 1)
    heights = (np.abs(at(zero, near)) for zero in zeros)
    return any(height[0] < 0.01 * height[1:].min() for height in heights)


def _around_peak(centre: float, room: float, at: Probe, term: Expr) -> list[float]:
    """The centre and the flanks of a feature that is too narrow or too far out for one rule to see."""
    reach = max(abs(centre), room)
    widths = reach * 2.0 ** np.arange(-70, 1)
    sides = at(term, centre + np.stack([widths, -widths]))
    middle = at(term, np.array(centre))
    with np.errstate(all="ignore"):
        changed = (np.abs(sides - middle) > 0.3 * np.abs(middle)).any(axis=0)
    width = widths[np.argmax(changed)]
    if not changed.any() or not middle or width > reach / 100:
        return [centre] if abs(centre) > 4 and room == 64 and middle and abs(centre) < 1e29 else []
    if width < 1e-13 * abs(centre):
        raise Unknown("the integrand has a peak that is too narrow")
    return [centre, centre - 16 * width, centre + 16 * width]


def grid(low: float, high: float) -> Array:
    """Places at every scale: near each end, near zero, and far out."""
    parts = [_FAR, -_FAR]
    if math.isfinite(high - low):
        parts.append(low + (high - low) * _UNIT)
    else:
        parts += [end + side * _FAR for end, side in ((low, 1), (high, -1)) if math.isfinite(end)]
    mesh = np.unique(np.concatenate(parts))
    return mesh[(mesh >= low) & (mesh <= high)]


def _distinct(found: list[Landmark], low: float, high: float) -> list[Landmark]:
    kept: list[Landmark] = []
    for mark in found:  # kinks come first, and so win
        others = (low, high, *(other.place for other in kept))
        if low < mark.place < high and not any(math.isclose(mark.place, x, rel_tol=4e-15) for x in others):
            kept.append(mark)
    return sorted(kept, key=lambda mark: mark.place)
