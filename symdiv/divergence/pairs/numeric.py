"""The divergence of pairs that have no closed form, by quadrature or summation."""

from __future__ import annotations

from itertools import product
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
        found[:, part] = _run(*pair, orders[part], rtol, 0)[0]
    for k in np.flatnonzero(~(found[1] <= rtol * found[0])):
        found[:, k] = _persist(first[k : k + 1], second[k : k + 1], orders[k : k + 1], rtol)
    return found


def integrate_within(mixed: Univariate, rtol: float) -> Array:
    """Return each mixture's Jensen-Shannon divergence, or NaN where the tolerance is missed."""
    places, widths = _landmarks(mixed, mixed, 0)
    quadrature = Quadrature(mixed._law(), None)
    values, errors = quadrature.run(np.ones(len(places)), places, widths, mixed.discrete, rtol)
    return np.where(errors <= rtol * values, values, np.nan)


def integrate_precisely(first: Univariate, second: Univariate, order: float, dps: int) -> Any:
    """Return the divergence of one pair and its error, as mpmath numbers."""
    from mpmath import mp

    # This follows a tail's trend further out than mpmath's rule does.
    if _run(first[None], second[None], np.array([order]), 1e-3, 0)[0][0, 0] == np.inf:
        return mp.inf, mp.zero
    places, widths = _landmarks(first[None], second[None], 0)
    found = precise.integral(first, second, order, places[0], widths[0], dps + 1)
    if found is None:
        raise ValueError(
            "dps= needs built-in families or mixtures of them, since SciPy's densities have only "
            "double precision; symdiv.reference.divergence takes densities written for mpmath"
        )
    if not found[1] * 10**dps <= found[0]:
        raise ToleranceError(_failure(first, second, found, f"{dps} digits"))
    return found


def _landmarks(first: Univariate, second: Univariate, detail: int) -> tuple[Array, Array]:
    """Return the places and widths of each pair, in order along a row."""
    own = first._landmarks(detail), second._landmarks(detail)
    places, widths = (np.concatenate(sides).T for sides in zip(*own, strict=True))
    if first.discrete:
        if (np.floor(places) < places)[widths == 0].any():
            raise ValueError("a distribution of counts must lie on the integers")
        # The count at an end may stand apart from its neighbours, as an inflated zero does.
        places, widths = np.floor(places), np.where(np.isfinite(places), np.maximum(widths, 1), 0)
    sequence = np.arange(len(places))[:, None], places.argsort(axis=1)
    return places[sequence], widths[sequence]


def _run(
    first: Univariate, second: Univariate, orders: Array, rtol: float, detail: int
) -> tuple[Array, bool]:
    """Return values and errors, and whether the last pair used up its panels."""
    quadrature = Quadrature(first._law(), second._law())
    places, widths = _landmarks(first, second, detail)
    return quadrature.run(orders, places, widths, first.discrete, rtol), quadrature.exhausted


def _persist(first: Univariate, second: Univariate, order: Array, rtol: float) -> Any:
    """Try one pair with more landmarks, from each one's own origin, and then with more digits."""
    origins = dict.fromkeys([0.0] if first.discrete else [first._origin(), second._origin()])
    for detail, origin in product(range(1, _DETAILS), origins):
        pair = (first._moved(-origin), second._moved(-origin)) if origin else (first, second)
        values, exhausted = _run(*pair, order, rtol, detail)
        found: Any = values[:, 0]
        if found[1] <= rtol * found[0] or exhausted:
            break
    if not found[1] <= rtol * found[0]:
        places, widths = _landmarks(first, second, 0)
        digits = int(2 - np.log10(rtol))
        found = (
            precise.integral(first[0], second[0], order[0], places[0], widths[0], digits) or found
        )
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
