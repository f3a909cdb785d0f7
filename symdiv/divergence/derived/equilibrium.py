"""The equilibrium distribution of a lifetime, and divergences between survival functions."""

from abc import abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize.elementwise import find_root

from symdiv.divergence.derived.base import ROOT_TOLERANCES, Derived, odds_gap
from symdiv.divergence.derived.baseline import as_derived, as_given
from symdiv.divergence.derived.tails import MAX_PANELS, REACH, log_integrals
from symdiv.divergence.links import link
from symdiv.divergence.pairs import ToleranceError, kl, renyi
from symdiv.divergence.pairs.base import Array

_LARGEST = np.finfo(float).max


class Lifetime(Derived):
    """One distribution on x ≥ 0, whose quantiles are roots."""

    @abstractmethod
    def _brackets(self) -> tuple[Array, Array]:
        """Return increasing points inside the support, and their log odds."""

    def _at_odds(self, odds: Array) -> Array:
        x = np.where(np.isnan(odds), np.nan, np.where(odds < 0, self.a, self.b))
        points, levels = self._brackets()
        ends = np.log([5e-324, *points, min(self.b, _LARGEST)])
        targets = odds[finite := np.isfinite(odds)]
        place = np.searchsorted(levels, targets)
        # In logs relative to a nearby point, a root has all its digits and a bracket any width.
        origins = ends[np.maximum(place, 1)]
        scales = points[np.maximum(place - 1, 0)]

        def miss(at: Array, scale: Array, target: Array) -> Array:
            return odds_gap(self._odds(scale * np.exp(at / 2) * np.exp(at / 2)), target)

        bracket = ends[place] - origins, ends[place + 1] - origins + 1e-12
        found = find_root(miss, bracket, args=(scales, targets), tolerances=ROOT_TOLERANCES)
        roots = scales * np.exp(found.x / 2) * np.exp(found.x / 2)
        # With no change of sign, the root is within rounding of an end, or beyond the doubles.
        stuck = np.where(found.f_bracket[0] > 0, np.where(place, scales, self.a), self.b)
        x[finite] = np.where(found.status == -1, stuck, np.minimum(roots, self.b))
        return x


class Equilibrium(Lifetime):
    """The distribution with density S(x) / μ. Get one from `equilibrium`.

    Attributes
    ----------
    lifetime : distribution
        The one whose survival function is S.
    lifetime_mean : float
        μ, the integral of S.
    """

    @np.errstate(all="ignore")
    def __init__(self, lifetime: Derived) -> None:
        super().__init__((0.0, lifetime.b))
        self.lifetime = lifetime
        quantiles = lifetime._at_odds(
            np.concatenate([np.arange(-36, 40, 0.5), np.arange(40, 300, 4)])
        )
        inner = [x for x in (lifetime.a, *quantiles) if 0 < x < min(self.b, REACH)]
        self._edges = np.unique([0, *inner, self.b])
        parts, doubts = self._integrals(self._edges[:-1], self._edges[1:])
        self._below = np.logaddexp.accumulate([-np.inf, *parts])
        self._above = np.logaddexp.accumulate([-np.inf, *parts[::-1]])[::-1]
        self.lifetime_mean = np.exp(parts).sum()
        if self.lifetime_mean == np.inf:
            raise ValueError(f"{lifetime!r} has an infinite mean, and so no equilibrium")
        if not np.exp(doubts).sum() < 1e-10 * self.lifetime_mean:
            raise ToleranceError(
                f"the survival function of {lifetime!r} is too rough to integrate with "
                f"{MAX_PANELS} panels between neighbouring quantiles"
            )

    def _integrals(self, start: Array, stop: Array) -> tuple[Array, Array]:
        return log_integrals(lambda x, _: self.lifetime.logsf(x), start, stop)

    def _odds(self, x: Array) -> Array:
        odds = np.where(np.isnan(x), np.nan, np.where(x > 0, np.inf, -np.inf))
        points = x[inside := (x > 0) & (x < self.b)]
        cell = np.searchsorted(self._edges, points, side="right") - 1
        # Integrate outwards, to the edge on the side of the smaller tail.
        upper = self._below[cell] >= self._above[cell + 1]
        start = np.where(upper, points, self._edges[cell])
        parts, _ = self._integrals(start, np.where(upper, self._edges[cell + 1], points))
        rest = np.where(upper, self._above[cell + 1], self._below[cell])
        log_tail = np.minimum(np.logaddexp(parts, rest) - np.log(self.lifetime_mean), 0)
        odds[inside] = np.where(upper, 1, -1) * (np.log1p(-np.exp(log_tail)) - log_tail)
        return odds

    def _log_density(self, x: Array) -> Array:
        return np.where(x < 0, -np.inf, self.lifetime.logsf(x) - np.log(self.lifetime_mean))

    def _brackets(self) -> tuple[Array, Array]:
        return self._edges[1:-1], (self._below - self._above)[1:-1]

    def __reduce__(self) -> tuple[Any, ...]:
        return equilibrium, (as_given(self.lifetime),)

    def __repr__(self) -> str:
        return f"symdiv.equilibrium({self.lifetime!r})"


def equilibrium(lifetime: Any) -> Equilibrium:
    """Return the equilibrium distribution of a lifetime, as a frozen distribution of SciPy.

    Its density is S(x) / μ, where S is the lifetime's survival function and μ its mean. It is the
    distribution of the age of the item in use, long after a renewal process began.

    Parameters
    ----------
    lifetime : distribution
        One continuous distribution on x ≥ 0 with a finite mean, from ``scipy.stats`` or symdiv.

    Examples
    --------
    >>> from scipy import stats
    >>> sd.equilibrium(stats.uniform()).pdf([0, 0.5, 1])
    array([2., 1., 0.])
    """
    law = as_derived(lifetime)
    if law.shape:
        raise ValueError(f"expected one lifetime, not an array of shape {law.shape}")
    if law.discrete:
        raise ValueError(f"a lifetime must be continuous, and {law!r} is discrete")
    if np.isnan(law.median()):
        raise ValueError(f"{law!r} has a parameter that is NaN")
    if law.a < 0:
        raise ValueError(f"a lifetime cannot be negative, and {law!r} starts at {law.a}")
    return Equilibrium(law)


def scaled_survival_divergence(
    first: Any, second: Any, order: ArrayLike = 1, *, rtol: float = 1e-10
) -> Any:
    """Compute the Rényi divergence between two survival functions, each divided by its mean.

    That is the divergence between the two `equilibrium` distributions.

    Parameters
    ----------
    first, second : distribution
        Lifetimes, as in `equilibrium`.
    order : array_like
        As in `renyi`. Order 1 gives Kullback-Leibler.
    rtol : float
        The relative error allowed. Nearly equal lifetimes need a larger one.

    Examples
    --------
    >>> from scipy import stats
    >>> sd.scaled_survival_divergence(stats.expon(scale=1), stats.expon(scale=2)).round(10)
    np.float64(0.1931471806)
    """
    return renyi(equilibrium(first), equilibrium(second), order, rtol=rtol)


def cumulative_residual_kl(first: Any, second: Any, *, rtol: float = 1e-10) -> Any:
    """Compute the integral of S₁ log(S₁ / S₂), plus μ₂ - μ₁, which has the units of time.

    Parameters
    ----------
    first, second : distribution
        Lifetimes, as in `equilibrium`, with survival functions S₁ and S₂ and means μ₁ and μ₂.
    rtol : float
        The relative error allowed. Nearly equal lifetimes need a larger one.

    Examples
    --------
    >>> from scipy import stats
    >>> sd.cumulative_residual_kl(stats.expon(scale=1), stats.expon(scale=2)).round(10)
    np.float64(0.5)
    """
    laws = equilibrium(first), equilibrium(second)
    mean, other = (law.lifetime_mean for law in laws)
    # The second term is r - 1 - log r for r = μ₂ / μ₁, so nothing cancels.
    return mean * (kl(*laws, rtol=rtol) + link("ph").kl(np.log(mean / other)))
