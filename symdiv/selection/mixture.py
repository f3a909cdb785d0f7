"""The divergences of a weighted mixture of shifts θ_j of one link.

On the link's own scale, model j has the density g(y + θ_j) whatever the baseline, so every
divergence is an integral over y. Shifts that lie close together are first merged, so the integrals
cost the same for a million models as for a hundred.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from symdiv.divergence import Link

Array = NDArray[np.float64]

#: What `mixture_divergences` returns, in order. f_m is the mixture and f_r has the mean shift.
FIGURES = (
    "K(f_m:f_0)",
    "Σ w K(f_j:f_0)",
    "K(f_m:f_r)",
    "Σ w K(f_j:f_r)",
    "JS",
    "B",
    "H(w)",
    "K(f_r:f_0)",
)

# In units of the law's width: the bins in which shifts are merged, and how far from each shift
# the panels end. The last ones are for tails as heavy as Cauchy's.
_BIN = 1 / 16
_REACHES = np.r_[0:3:0.5, 3, 4, 6, 8, 12, 2.0 ** np.arange(4, 8), 4.0 ** np.arange(4, 21)]
_NODES, _SHARES = np.polynomial.legendre.leggauss(8)
_TAIL = 1e-20  # the mass beyond the last reach that a law needs
_LOST_MASS = 1e-8
_HALVINGS = 6
_CELLS = 500_000  # the densities that are held at once


def mixture_divergences(link: Link, effects: Array, weights: Array) -> Array:
    """Return the Kullback-Leibler FIGURES of the models with `effects` and positive `weights`.

    The weights sum to 1. An integral that does not settle is NaN.
    """
    mean = np.einsum("j,j", weights, effects)
    shifts, masses = merge_shifts(link, effects, weights)
    to_null, to_mean, jensen_shannon = _integrals(link, shifts, masses, mean)

    def expected(differences: Array, shares: Array) -> Array:
        return np.einsum("...j,j", link.renyi_at_effects(differences, 1), shares)

    pieces = np.array_split(shifts, 1 + len(shifts) ** 2 // _CELLS)
    pairwise = np.concatenate([expected(piece[:, None] - shifts, masses) for piece in pieces])
    return np.array(
        [
            to_null,
            expected(effects.copy(), weights),
            to_mean,
            expected(effects - mean, weights),
            jensen_shannon,
            np.einsum("j,j", pairwise, masses),
            entropy(weights),
            expected(np.array([mean]), np.ones(1)),
        ]
    )


def entropy(weights: Array) -> float:
    """Return H(w) of positive weights."""
    return abs(float(np.einsum("j,j", weights, np.log(weights))))


@lru_cache(maxsize=16)
def _place(link: Link) -> tuple[float, float, Array]:
    """Return the law's median, a width that is about 1 for the logistic, and its reaches."""
    least, lower, median, upper = link.law.ppf([_TAIL, 0.25, 0.5, 0.75])
    width = (upper - lower) / 2
    below, above = np.searchsorted(width * _REACHES, [median - least, link.law.isf(_TAIL) - median])
    return median, width, width * np.r_[-_REACHES[: below + 1], _REACHES[: above + 1]]


def merge_shifts(link: Link, shifts: Array, weights: Array) -> tuple[Array, Array]:
    """Replace the shifts in each bin by two with the same first three moments: a Gauss rule."""
    lowest = shifts.min()
    width = min(_BIN * _place(link)[1], (shifts.max() - lowest) / 8) or 1
    bins = ((shifts - lowest) / width).astype(np.intp)
    if bins.max() > len(bins):
        bins = np.unique(bins, return_inverse=True)[1]
    masses = np.bincount(bins, weights)
    if 2 * np.count_nonzero(masses) >= len(shifts):
        return shifts, weights

    totals = np.where(masses > 0, masses, 1)
    means = np.bincount(bins, weights * shifts) / totals
    errors = shifts - means[bins]
    squares = weights * errors * errors
    variances = np.bincount(bins, squares) / totals
    lean = np.bincount(bins, squares * errors) / totals / np.where(variances > 0, 2 * variances, 1)
    reach = np.sqrt(lean * lean + variances)
    upper = (1 - lean / np.where(reach > 0, reach, 1)) / 2
    nodes = np.concatenate([means + lean + reach, means + lean - reach])
    shares = np.concatenate([masses * upper, masses * (1 - upper)])
    return nodes[shares > 0], shares[shares > 0]


def _integrals(link: Link, shifts: Array, weights: Array, mean: float) -> Array:
    """Return K(f_m:f_0), K(f_m:f_r) and JS. Panels are halved while the mixture lacks mass."""
    shifts = np.concatenate([[0, mean], shifts])
    ends = _panel_ends(-shifts, *_place(link))
    for _ in range(_HALVINGS):
        middles, halves = (ends[1:] + ends[:-1]) / 2, np.diff(ends)[:, None] / 2
        points, shares = (middles[:, None] + halves * _NODES).ravel(), (halves * _SHARES).ravel()
        pieces = np.array_split(points, 1 + len(points) * len(shifts) // _CELLS)
        values = np.hstack([_integrands(link, piece, shifts, weights) for piece in pieces])
        totals = np.einsum("kp,p->k", values, shares)
        if abs(totals[0] - 1) < _LOST_MASS:
            return np.maximum(totals[1:], 0)
        ends = np.union1d(ends, middles)
    return np.full(3, np.nan)


def _panel_ends(origins: Array, median: float, width: float, reaches: Array) -> Array:
    """Return panels that widen away from every density, and break where Laplace's has its kink."""
    lattices = width * 2 ** np.floor(np.log2(np.maximum(abs(reaches) / width / 2, 0.5)))
    return np.union1d(
        np.round((origins[:, None] + median + reaches) / lattices) * lattices, origins
    )


def _integrands(link: Link, points: Array, shifts: Array, weights: Array) -> Array:
    """Return the mixture's density and three integrands, written so that none is negative."""
    logs = link.law.logpdf(shifts[:, None] + points)
    densities = np.exp(logs)
    mixture = np.einsum("j,jp->p", weights, densities[2:])
    with np.errstate(all="ignore"):
        ratios = logs - np.log(mixture)
        excess = np.where(mixture > 0, -mixture * ratios[:2], 0) + densities[:2] - mixture
        spread = np.where((densities[2:] > 0) & (mixture > 0), densities[2:] * ratios[2:], 0)
    return np.vstack([mixture, excess, np.einsum("j,jp->p", weights, spread)])
