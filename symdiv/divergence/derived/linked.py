"""A link applied to a baseline distribution."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from symdiv.divergence.derived.base import Derived
from symdiv.divergence.derived.baseline import as_derived, as_given
from symdiv.divergence.laws import log_complement, log_tails
from symdiv.divergence.links import Link, link
from symdiv.divergence.pairs.adapters import as_numbers
from symdiv.divergence.pairs.base import Array


class Linked(Derived):
    """The distribution f_θ. Get one from `Link.apply`.

    Attributes
    ----------
    link : Link
    baseline : distribution
    effects : tuple of arrays
    """

    def __init__(self, link: Link, baseline: Derived, effects: tuple[Array, ...]) -> None:
        shape = np.broadcast_shapes(baseline.shape, *(effect.shape for effect in effects))
        super().__init__(baseline.support(), shape, baseline.discrete)
        self.link, self.baseline, self.effects = link, baseline, effects
        self._transfer, self._unknown = link._bind(effects), 0 * sum(effects)

    def _odds(self, x: Array) -> Array:
        odds = self.baseline._odds(x)
        return np.where(np.isinf(odds), odds, self._transfer.forward(odds)) + self._unknown

    def _at_odds(self, odds: Array) -> Array:
        moved = np.where(np.isinf(odds), odds, self._transfer.inverse(odds))
        return self.baseline._at_odds(moved + self._unknown)

    def _log_density(self, x: Array) -> Array:
        logs = self.baseline._log_density(x)
        log_slope = self._log_slope(self.baseline._odds(x))
        linked = np.where(log_slope == -np.inf, -np.inf, logs + log_slope)
        return np.where(logs == -np.inf, logs, linked) + self._unknown

    def _log_slope(self, odds: Array) -> Array:
        """Return log(f_θ / f_0), which at infinite odds is its limit."""
        logs = self._transfer.log_slope(odds)
        if (unclear := np.isnan(logs) & np.isinf(odds)).any():
            return np.where(unclear, self._transfer.log_slope(np.clip(odds, -1e300, 1e300)), logs)
        return logs

    def __repr__(self) -> str:
        return f"{self.link!r}.apply({self.baseline!r}, {', '.join(map(str, self.effects))})"

    def __reduce__(self) -> tuple[Any, ...]:
        return apply, (self.link, as_given(self.baseline), self.effects)


class LinkedCounts(Linked):
    """A linked distribution on the integers."""

    def _log_density(self, x: Array) -> Array:
        before, here = self._odds(x - 1), self._odds(x)
        (low, outer), (high, inner) = log_tails(before), log_tails(here)
        # Subtract within the smaller tail.
        whole, part = np.where(here < 0, high, outer), np.where(here < 0, low, inner)
        masses = np.where(
            whole == -np.inf, whole, whole + log_complement(np.minimum(part - whole, 0))
        )
        return np.where(self.baseline._log_density(x) == -np.inf, -np.inf, masses) + self._unknown

    def logpmf(self, k: ArrayLike) -> Any:
        """Return the logarithm of the mass."""
        return self.logpdf(k)

    def pmf(self, k: ArrayLike) -> Any:
        """Return the mass."""
        return self.pdf(k)


def apply(link: Link, baseline: Any, values: tuple[ArrayLike, ...]) -> Linked:
    """Check the arguments of `Link.apply`, and return its result."""
    effects = tuple(np.array(as_numbers(value, "an effect")) for value in values)
    if any(np.isinf(effect).any() for effect in effects):
        raise ValueError("an effect must be finite")
    baseline = as_derived(baseline)
    return (LinkedCounts if baseline.discrete else Linked)(link, baseline, effects)


def geometric_minimum(baseline: Any, p: ArrayLike) -> Derived:
    """Return the distribution of the least of N draws, where P(N = n) = p (1 - p)^(n - 1).

    It is the proportional odds link at θ = -log p, so its divergence from the baseline is the same
    in both directions.

    Parameters
    ----------
    baseline : distribution
        That of each draw, as in `Link.apply`.
    p : array_like
        Above 0 and at most 1.

    Examples
    --------
    >>> from scipy import stats
    >>> sd.geometric_minimum(stats.uniform(), 0.25).median().round(12)
    np.float64(0.2)
    """
    return link("po").apply(baseline, -_log_chance(p))


def geometric_maximum(baseline: Any, p: ArrayLike) -> Derived:
    """Return the distribution of the greatest of N draws, with N as in `geometric_minimum`.

    It is the proportional odds link at θ = log p.
    """
    return link("po").apply(baseline, _log_chance(p))


def _log_chance(p: ArrayLike) -> Array:
    chances = as_numbers(p, "p")
    if np.any((chances <= 0) | (chances > 1)):
        raise ValueError(f"p must be above 0 and at most 1, not {chances}")
    return np.log(chances)
