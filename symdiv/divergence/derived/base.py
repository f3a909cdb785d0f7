"""A frozen distribution of SciPy, given by its log odds, their inverse and its log density."""

from __future__ import annotations

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from symdiv.divergence.derived import summaries
from symdiv.divergence.laws import log_of, log_tails
from symdiv.divergence.pairs.base import Array, Shape

ROOT_TOLERANCES = {"xatol": 2e-16, "fatol": 2e-15}


def odds_gap(odds: Array, target: Array) -> Array:
    """Return a finite difference of log odds, which is nearly linear in the log of a distance."""
    size = np.hypot(1, target)
    return np.arcsinh(np.clip((odds - target) / size, -1e300, 1e300))


class Derived(stats.distributions.rv_frozen, ABC):
    """A distribution, or an array of them, with the methods of SciPy's frozen distributions.

    The log odds log(F / S) carry it, since they keep their digits in both tails.

    Attributes
    ----------
    shape : tuple of int
        That of the array. ``expect`` and ``dist`` are for a single distribution.
    discrete : bool
        Whether it is on the integers. If so, ``pdf`` and ``pmf`` both give the mass.
    """

    args: tuple[Any, ...] = ()

    def __init__(self, support: tuple[Any, Any], shape: Shape = (), discrete: bool = False) -> None:
        self.a, self.b = (end + np.zeros(shape)[()] for end in support)
        self.shape, self.discrete, self.kwds = shape, discrete, dict[str, Any]()

    @abstractmethod
    def _odds(self, x: Array) -> Array:
        """Return log(F / S)."""

    @abstractmethod
    def _at_odds(self, odds: Array) -> Array:
        """Return the least x whose log odds are at least these."""

    @abstractmethod
    def _log_density(self, x: Array) -> Array:
        """Return the log of the density, or of the mass."""

    @cached_property
    def dist(self) -> Any:
        """The family with no parameters that SciPy takes to have been frozen."""
        if self.shape:
            raise AttributeError(f"this needs one distribution, not an array of shape {self.shape}")
        kind = _Masses if self.discrete else _Density
        family = kind(a=self.a, b=self.b, name=repr(self))
        family.frozen = self
        return family

    @np.errstate(all="ignore")
    def logpdf(self, x: ArrayLike) -> Any:
        """Return the logarithm of the density."""
        return self._log_density(np.asarray(x, float))[()]

    @np.errstate(all="ignore")
    def logcdf(self, x: ArrayLike) -> Any:
        """Return log P(X ≤ x)."""
        return log_tails(self._odds(np.asarray(x, float)))[0] + 0.0

    @np.errstate(all="ignore")
    def logsf(self, x: ArrayLike) -> Any:
        """Return log P(X > x)."""
        return log_tails(self._odds(np.asarray(x, float)))[1] + 0.0

    @np.errstate(all="ignore")
    def pdf(self, x: ArrayLike) -> Any:
        """Return the density."""
        return np.exp(self.logpdf(x))

    def cdf(self, x: ArrayLike) -> Any:
        """Return P(X ≤ x)."""
        return np.exp(self.logcdf(x))

    def sf(self, x: ArrayLike) -> Any:
        """Return P(X > x)."""
        return np.exp(self.logsf(x))

    def ppf(self, q: ArrayLike) -> Any:
        """Invert `cdf`."""
        return self._quantile(np.asarray(q, float), 1)

    def isf(self, q: ArrayLike) -> Any:
        """Invert `sf`."""
        return self._quantile(np.asarray(q, float), -1)

    @np.errstate(all="ignore")
    def _quantile(self, q: Array, side: int) -> Any:
        x = self._at_odds(side * (log_of(q) - np.log1p(-q)))
        if self.discrete:  # At a step, rounding could give either neighbour.
            tail = self.cdf if side > 0 else self.sf
            inside = (q > 0) & (q < 1)
            x = x - (inside & (side * tail(x - 1) >= side * q))
            x = x + (inside & (side * tail(x) < side * q))
        return x[()]

    @np.errstate(all="ignore")
    def rvs(self, size: int | Shape | None = None, random_state: Any = None) -> Any:
        """Draw an array of shape `size`, by default one value from each distribution."""
        if random_state is None:
            rng = np.random if self.shape else self.random_state
        else:
            rng = np.random.default_rng(random_state)
        odds = np.asarray(rng.logistic(size=self.shape if size is None else size))
        if np.broadcast_shapes(odds.shape, self.shape) != odds.shape:
            raise ValueError(f"size {size} cannot hold distributions of shape {self.shape}")
        return self._at_odds(odds)[()]

    def support(self) -> tuple[Any, Any]:
        """Return the ends of the support."""
        return self.a, self.b

    def median(self) -> Any:
        """Return the median."""
        return self.ppf(0.5)

    def interval(self, confidence: Any = None) -> tuple[Any, Any]:
        """Return the ends of the interval with this mass and equal tails."""
        beyond = (1 - np.asarray(confidence, float)) / 2
        if np.any(abs(beyond - 0.25) > 0.25):
            raise ValueError(f"confidence must be from 0 to 1, not {confidence}")
        return self.ppf(beyond), self.isf(beyond)

    def moment(self, order: Any = None) -> Any:
        """Return the mean of X to the power `order`."""
        return summaries.moment(self, order)

    def stats(self, moments: str = "mv") -> Any:
        """Return those of the mean, variance, skewness and excess kurtosis that "mvsk" names."""
        found = summaries.standard(self, moments)
        return found[0] if len(found) == 1 else found

    def mean(self) -> Any:
        """Return the mean."""
        return self.stats("m")

    def var(self) -> Any:
        """Return the variance."""
        return self.stats("v")

    def std(self) -> Any:
        """Return the standard deviation."""
        return np.sqrt(self.var())

    def entropy(self) -> Any:
        """Return the entropy, in nats."""
        return summaries.entropy(self)

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "dist"}


class _Family:
    """SciPy's hooks, each answered by the frozen distribution."""

    frozen: Derived

    def _cdf(self, x: Array) -> Array:
        return self.frozen.cdf(x)

    def _sf(self, x: Array) -> Array:
        return self.frozen.sf(x)

    def _logcdf(self, x: Array) -> Array:
        return self.frozen.logcdf(x)

    def _logsf(self, x: Array) -> Array:
        return self.frozen.logsf(x)

    def _ppf(self, q: Array) -> Array:
        return self.frozen.ppf(q)

    def _isf(self, q: Array) -> Array:
        return self.frozen.isf(q)

    def _munp(self, order: Any) -> Array:
        return self.frozen.moment(order)

    def _entropy(self) -> Array:
        return self.frozen.entropy()

    def _shape_info(self) -> list[Any]:
        return []

    def freeze(self, *args: Any, **options: Any) -> Any:
        """Freeze it at another location and scale. SciPy makes a copy from its own arguments."""
        other = super().freeze(*args, **options)  # type: ignore[misc]
        other.dist.frozen = self.frozen
        return other


class _Density(_Family, stats.rv_continuous):
    def _pdf(self, x: Array) -> Array:
        return self.frozen.pdf(x)

    def _logpdf(self, x: Array) -> Array:
        return self.frozen.logpdf(x)


class _Masses(_Family, stats.rv_discrete):
    def _pmf(self, x: Array) -> Array:
        return self.frozen.pdf(x)

    def _logpmf(self, x: Array) -> Array:
        return self.frozen.logpdf(x)
