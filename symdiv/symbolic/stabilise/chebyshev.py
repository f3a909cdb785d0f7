"""Near-minimax polynomials, from truncated Chebyshev series."""

from collections.abc import Callable

import mpmath
import numpy as np
from numpy.polynomial import chebyshev

_NODES = 40


def fit_polynomial(
    function: Callable[[mpmath.mpf], mpmath.mpf], low: float, high: float, tolerance: float
) -> tuple[float, ...] | None:
    """Return the shortest polynomial within a relative `tolerance` of `function` on an interval.

    The coefficients run from the constant term up. The result is None if 32 do not suffice.
    `function` is evaluated with 80 digits, never at the ends or the middle, so it may cancel.
    """
    with mpmath.workdps(80):
        middle, radius = (mpmath.mpf(high) + low) / 2, (mpmath.mpf(high) - low) / 2
        nodes = np.array([mpmath.cospi((k + mpmath.mpf(0.5)) / _NODES) for k in range(_NODES)])
        values = np.array([function(middle + radius * x) for x in nodes])
        series = values @ chebyshev.chebvander(nodes, _NODES - 1) * 2 / _NODES
        series[0] /= 2

        omitted = np.cumsum(abs(series[::-1]))[::-1]
        length = int(np.sum(omitted > tolerance * min(abs(values))))
        if length > 32:
            return None
        # Expand the series in powers of the original variable.
        unit = np.polynomial.Polynomial(np.array([-middle / radius, 1 / radius]))
        powers = np.polynomial.Polynomial(chebyshev.cheb2poly(series[:length]))(unit)
        return tuple(float(mpmath.chop(c, 1e-50)) for c in powers.coef)
