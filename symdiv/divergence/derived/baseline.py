"""Any distribution as a `Derived`, with tails that go on where SciPy's underflow."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize.elementwise import bracket_root, find_root

from symdiv.divergence.derived.base import ROOT_TOLERANCES, Derived, odds_gap
from symdiv.divergence.derived.tails import log_integrals, log_sums
from symdiv.divergence.laws import log_complement, log_tails
from symdiv.divergence.pairs.adapters import as_distribution
from symdiv.divergence.pairs.base import Array, Univariate

# The logs of the probabilities that a double holds with few digits.
_FAINT, _LOST = -700, -746


def as_derived(given: Any) -> Derived:
    """Return a distribution on the real line or the integers as a `Derived`."""
    if isinstance(given, Derived):
        return given
    law = as_distribution(given)
    if not isinstance(law, Univariate):
        raise ValueError(f"expected a distribution of one variable, not {law.name}")
    return Baseline(law)


def as_given(law: Derived) -> Any:
    """Undo `as_derived`, so that a pickle holds only what the user gave."""
    return law._law if isinstance(law, Baseline) else law


class Baseline(Derived):
    """A distribution that `symdiv.kl` would take."""

    def __init__(self, law: Univariate) -> None:
        super().__init__(law.support(), law.shape, law.discrete)
        self._law = law

    def _log_density(self, x: Array) -> Array:
        return np.asarray(self._law.logpdf(x))

    def _odds(self, x: Array) -> Array:
        x = x + np.zeros(self.shape)
        below, above = np.array(self._law.logcdf(x)), np.array(self._law.logsf(x))
        upper = above < below
        log_tail = np.where(upper, above, below)
        faint = (log_tail < _FAINT) & ((log_tail > _LOST) | (log_tail == -np.inf))
        inside = ((self.a <= x) if self.discrete else (self.a < x)) & (x < self.b)
        for side, chosen in ((1, faint & inside & upper), (-1, faint & inside & ~upper)):
            if chosen.any():
                log_tail[chosen] = self._part(chosen)._from_density(x[chosen], side)
        return np.where(upper, 1, -1) * (log_complement(log_tail) - log_tail)

    def _from_density(self, x: Array, side: int) -> Array:
        """Return the log of the mass above x, or up to x if `side` is -1."""

        def log_density(points: Array, rows: NDArray[np.intp]) -> Array:
            return (self._law[rows[:, None]] if self.shape else self._law).logpdf(points)

        if self.discrete:
            return log_sums(log_density, np.floor(x) + (side > 0), side)
        return log_integrals(log_density, x, (self.b if side > 0 else self.a) + 0 * x)[0]

    def _at_odds(self, odds: Array) -> Array:
        odds = np.where(self._law._unknown(), np.nan, odds + np.zeros(self.shape))
        x, tails = np.where(np.isnan(odds), np.nan, np.where(odds < 0, self.a, self.b)), abs(odds)
        q, near = np.exp(log_tails(tails)[1]), tails < -_FAINT
        for name, chosen in (("ppf", near & (odds < 0)), ("isf", near & (odds >= 0))):
            if chosen.any():
                x[chosen] = getattr(self._part(chosen)._law, name)(q[chosen])
        if (far := np.isfinite(odds) & ~(near & np.isfinite(x))).any():
            x[far] = self._part(far)._solve(odds[far])
        return x

    def _solve(self, odds: Array) -> Array:
        """Find far quantiles, by their log distance from a finite end or else from the median."""
        sides, middle = np.sign(odds), self._law.ppf(0.5)
        ends = np.where(sides > 0, self.b, self.a)
        origins, signs = np.where(np.isinf(ends), [middle + 0 * odds, sides], [ends, -sides])

        def miss(at: Array, rows: NDArray[np.intp]) -> Array:
            law = Baseline(self._law[rows]) if self.shape else self
            return odds_gap(law._odds(origins[rows] + signs[rows] * np.exp(at)), odds[rows])

        rows = (np.arange(len(odds)),)
        start = np.log(np.where(np.isinf(ends), self._law.ppf(0.999) - middle, abs(ends - middle)))
        start = np.clip(np.nan_to_num(start, neginf=0), -700, 700)
        bracket = bracket_root(miss, start, args=rows, maxiter=12)
        found = find_root(miss, bracket.bracket, args=rows, tolerances=ROOT_TOLERANCES)
        x = np.where(found.success, origins + signs * np.exp(found.x), ends)
        return np.rint(x) if self.discrete else x

    def _part(self, chosen: NDArray[np.bool_]) -> "Baseline":
        """Return the members for the chosen entries of a broadcast array."""
        return Baseline(self._law._select(chosen.shape, chosen)) if self.shape else self

    def __repr__(self) -> str:
        return repr(self._law)
