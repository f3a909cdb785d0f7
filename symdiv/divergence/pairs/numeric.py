"""The divergence of pairs that have no closed form, by quadrature or summation."""

from __future__ import annotations

from typing import Any

import numpy as np

from symdiv.divergence.pairs import precise
from symdiv.divergence.pairs._adaptive import MAX_PANELS, Quadrature
from symdiv.divergence.pairs.base import Array, Univariate

_CHUNK = 4096  # pairs at a time
_DETAILS = 3


class ToleranceError(ValueError):
    """A divergence could not be computed to the accuracy that was asked for."""


def integrate(first: Univariate, second: Univariate, orders: Array, rtol: float) -> Array:
    """Return the divergences of two one-dimensional arrays, and below them their errors."""
    found = np.empty((2, len(orders)))
    for start in range(0, len(orders), _CHUNK):
        part = slice(start, start + _CHUNK)
        pair = (first, second) if len(orders) <= _CHUNK else (first[part], second[part])
        found[:, part] = _run(*pair, orders[part], rtol, 0, [])[0]
    for k in np.flatnonzero(~(found[1] <= rtol * found[0])):
        found[:, k] = _persist(first[k : k + 1], second[k : k + 1], orders[k : k + 1], rtol)
    return found


def integrate_precisely(first: Univariate, second: Univariate, order: float, dps: int) -> Any:
    """Return the divergence of one pair and its error, as mpmath numbers."""
    places, widths = landmarks(first[None], second[None], 0, [])
    found = precise.integral(first, second, order, places[0], widths[0], dps + 1)
    if found is None:
        raise ValueError(
            "dps= needs built-in families or mixtures of them, since SciPy's densities have only "
            "double precision; symdiv.reference.divergence takes densities written for mpmath"
        )
    if not found[1] * 10**dps <= found[0]:
        raise ToleranceError(_failure(first, second, found, f"{dps} digits"))
    return found


def landmarks(
    first: Univariate, second: Univariate, detail: int, ends: list[float]
) -> tuple[Array, Array]:
    """Return the places and widths of each pair in order, with any further `ends`."""
    own = first._landmarks(detail), second._landmarks(detail)
    extra = np.outer(ends, np.ones(own[0][0].shape[1]))
    places = np.concatenate([own[0][0], own[1][0], extra]).T
    widths = np.concatenate([own[0][1], own[1][1], np.zeros_like(extra)]).T
    if first.discrete:
        if (np.floor(places) < places)[widths == 0].any():
            raise ValueError("a distribution of counts must lie on the integers")
        # The count at an end may stand apart from its neighbours, as an inflated zero does.
        places, widths = np.floor(places), np.where(np.isfinite(places), np.maximum(widths, 1), 0)
    sequence = np.arange(len(places))[:, None], places.argsort(axis=1)
    return places[sequence], widths[sequence]


def _run(
    first: Univariate,
    second: Univariate,
    orders: Array,
    rtol: float,
    detail: int,
    ends: list[float],
) -> tuple[Array, float]:
    quadrature = Quadrature(first._law(), second._law())
    places, widths = landmarks(first, second, detail, ends)
    return quadrature.run(orders, places, widths, first.discrete, rtol), quadrature.suspect


def _persist(first: Univariate, second: Univariate, order: Array, rtol: float) -> Any:
    """Try one pair with more digits if it has them, or else with more landmarks."""
    places, widths = landmarks(first, second, 0, [])
    digits = int(2 - np.log10(rtol))
    found: Any = precise.integral(first[0], second[0], order[0], places[0], widths[0], digits)
    poles: list[float] = []
    for detail in range(_DETAILS) if found is None else ():
        values, suspect = _run(first, second, order, rtol, detail, poles)
        found = values[:, 0]
        if found[1] <= rtol * found[0]:
            break
        if not first.discrete and np.inf in (first.logpdf(suspect), second.logpdf(suspect)):
            poles.append(suspect)
    if not found[1] <= rtol * found[0]:
        raise ToleranceError(_failure(first[0], second[0], found, f"a relative error of {rtol:g}"))
    return float(found[0]), float(found[1])


def _failure(first: Univariate, second: Univariate, found: Any, target: str) -> str:
    value, error = map(float, found)
    reason = (
        f"it is about {value:.12g} ± {error:.1g}; ask for less to accept that"
        if error < value
        else "a density underflows, is too noisy or does not integrate to 1, a tail decays too "
        f"slowly to judge, or the work passed {MAX_PANELS:,} panels or {precise.MAX_TERMS:,} terms"
    )
    return f"the divergence of {first!r} from {second!r} did not reach {target}: {reason}"
