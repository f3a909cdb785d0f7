"""Divergences in mpmath: for ``dps=``, and where double-double arithmetic is not enough."""

from __future__ import annotations

import math
from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np

from symdiv.divergence.pairs.base import Array, Distribution, Univariate

#: The most counts that a sum may take in mpmath.
MAX_TERMS = 200_000
_MOST_DIGITS = 20_000


def generated(kind: str, row: int) -> Callable[..., Any]:
    """Return one of the catalog's functions, which takes any numbers at their exact values."""
    from mpmath import mp

    function = getattr(import_module("symdiv.divergence.pairs.generated.precise"), f"{kind}_{row}")
    return lambda *values: function(
        *(v if isinstance(v, mp.mpf) else mp.mpf(float(v)) for v in values)
    )


def closed_forms(first: Distribution, second: Distribution, order: Any) -> Array:
    """Return the divergences of two arrays that have closed forms."""
    values = first._closed_form(second, order)
    assert values is not None
    return refine(values, first, second, order)


def refine(values: Array, first: Distribution, second: Distribution, order: Any) -> Array:
    """Replace the negative values, for which a kernel could not vouch."""
    if np.fmin.reduce(values, axis=None, initial=0) < 0:
        shape = values.shape
        for index in map(tuple, np.argwhere(values < 0)):
            pair = first._select(shape, index), second._select(shape, index)
            values[index] = closed_form(*pair, float(np.broadcast_to(order, shape)[index]), 17)
    return values


def closed_form(first: Distribution, second: Distribution, order: float, dps: int) -> Any:
    """Return the divergence of one pair to `dps` digits, or NaN if it has no closed form."""
    from mpmath import mp

    from symdiv.reference.divergences import precision

    # Two precisions that are both too low can agree, so start above what absorption can hide.
    numbers = [order, *first.parameters.values(), *second.parameters.values()]
    sizes = np.abs(np.concatenate([np.ravel(number) for number in numbers]))
    sizes = sizes[(sizes > 0) & (sizes < np.inf)]
    # mpmath keeps tables for each precision, so only a few are used.
    digits = 32 * math.ceil((dps + 30 + np.ptp(np.log10([1, *sizes]))) / 32)
    previous = None
    while digits < _MOST_DIGITS + 4 * dps:
        with precision(digits):
            value = mp.mpf(first._precise_form(second, order))
            if mp.isnan(value) or (value == previous and (value or digits > 700)):
                break
            if previous is not None and abs(value - previous) < abs(value) * mp.mpf(10) ** (
                -dps - 3
            ):
                break
        previous, digits = value, 2 * digits
    else:
        value = mp.zero  # What has not settled by now is rounding error about zero.
    with precision(dps):
        return +value if mp.isnan(value) else max(+value, mp.zero)


def integral(
    first: Univariate, second: Univariate, order: float, places: Array, widths: Array, dps: int
) -> tuple[Any, Any] | None:
    """Return the divergence of one pair and its error, if both densities exist in mpmath."""
    from symdiv.reference.divergences import divergence, precision
    from symdiv.reference.sums import discrete_divergence

    with precision(dps + 80):  # for the normalising constants
        p, r = first._precise_density(), second._precise_density()
    if not (p and r):
        return None
    if first.discrete:
        estimate = discrete_divergence(p, r, places.tolist(), order, dps, MAX_TERMS)
    else:
        # Double-exponential rules expect features of about unit size beside an infinite interval.
        with np.errstate(invalid="ignore"):
            beside = np.r_[places, places - widths, places + widths].clip(*places[[0, -1]])
        estimate = divergence(p, r, np.unique(beside[~np.isnan(beside)]).tolist(), order, dps)
    return estimate.value, estimate.error if math.isfinite(estimate.error) else math.nan
