"""The standard law G of a location link, from the kernel that the fitters use."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from symdiv.kernels.facts import Transfer

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

    from symdiv.divergence.links import Link

    Array = NDArray[np.float64]

LOG_HALF = -np.log(2)
_REACH = np.arcsinh(np.finfo(float).max)
_MOST_STEPS = 80
_FAR = 1e150


def log_complement(log_p: Array) -> Array:
    """Return log(1 - p)."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(log_p > LOG_HALF, np.log(-np.expm1(log_p)), np.log1p(-np.exp(log_p)))


def log_tails(odds: Array) -> tuple[Array, Array]:
    """Return log F and log S, given log(F / S)."""
    with np.errstate(invalid="ignore"):
        return -np.logaddexp(0, -odds), -np.logaddexp(0, odds)


def log_of(p: ArrayLike) -> Array:
    """Return the log of probabilities, with no warning at 0 or below."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.log(np.asarray(p, dtype=float))


class Law:
    """The distribution G in F_θ = G(G⁻¹(F_0) + θ). Get one from `Link.law`.

    Every method takes arrays, and keeps its relative accuracy in both tails.

    Attributes
    ----------
    kinks : tuple of float
        The points at which the density is not smooth.

    Examples
    --------
    >>> import symdiv as sd
    >>> sd.link("po").law.logsf([-50, 0, 5000])
    array([-1.92874985e-22, -6.93147181e-01, -5.00000000e+03])
    """

    def __init__(self, link: Link, kinks: tuple[float, ...]) -> None:
        if not link.kernels.has_likelihood:
            raise ValueError(
                f"the {link.name} link has no standard law: that needs a location link whose "
                "distribution function is known"
            )
        self._link, self.kinks = link, kinks

    def logpdf(self, x: ArrayLike) -> Any:
        """Return log g(x)."""
        x = np.asarray(x, dtype=float)
        log_tail, hazard = self._tail(x, np.where(x < 0, -1, 1))
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(log_tail == -np.inf, -np.inf, log_tail + np.log(hazard))[()]

    def logcdf(self, x: ArrayLike) -> Any:
        """Return log G(x)."""
        return self._tail(np.asarray(x, dtype=float), -1)[0][()]

    def logsf(self, x: ArrayLike) -> Any:
        """Return log(1 - G(x))."""
        return self._tail(np.asarray(x, dtype=float), 1)[0][()]

    def pdf(self, x: ArrayLike) -> Any:
        """Return g(x)."""
        return np.exp(self.logpdf(x))

    def cdf(self, x: ArrayLike) -> Any:
        """Return G(x)."""
        return np.exp(self.logcdf(x))

    def sf(self, x: ArrayLike) -> Any:
        """Return 1 - G(x)."""
        return np.exp(self.logsf(x))

    def ppf(self, p: ArrayLike) -> Any:
        """Invert `cdf`."""
        return self.ilogcdf(log_of(p))

    def isf(self, p: ArrayLike) -> Any:
        """Invert `sf`."""
        return self.ilogsf(log_of(p))

    def ilogcdf(self, log_p: ArrayLike) -> Any:
        """Invert `logcdf`."""
        return self._invert(np.asarray(log_p, dtype=float), -1)

    def ilogsf(self, log_p: ArrayLike) -> Any:
        """Invert `logsf`."""
        return self._invert(np.asarray(log_p, dtype=float), 1)

    def _score(self, x: Array) -> Array:
        """Return the slope of log g, from the hazard of the smaller tail and the hazard's slope."""
        side = np.where(x < 0, -1, 1)
        _, lower, upper, *curves, _ = self._terms(x, side)
        return side * ((curves[0] + curves[1]) / (upper - lower) - (upper - lower))

    def _terms(self, x: Array, side: Any) -> Array:
        ends = np.where(side > 0, x, -np.inf), np.where(side > 0, np.inf, x)
        return self._link.kernels.interval_terms(*map(np.ravel, ends)).reshape(6, *x.shape)

    def _tail(self, x: Array, side: Any) -> tuple[Array, Array]:
        """Return the log of the mass above x, or below if `side` is -1, and g over that mass."""
        log_mass, lower, upper = self._terms(x, side)[:3]
        if not np.isfinite(x).all():
            log_mass = np.where(np.isfinite(x), log_mass, np.minimum(-side * x, 0))
        return log_mass, upper - lower

    def _invert(self, log_p: Array, side: Any) -> Any:
        """Solve for the smaller tail, by Newton's method inside a bracket.

        In asinh(x), the log of the log of a tail is nearly linear, be the tail light or heavy.
        """
        larger = log_p > LOG_HALF
        sides = np.where(larger, -side, side).ravel()
        targets = np.where(larger, log_complement(log_p), log_p).ravel()
        result = np.where(np.isnan(targets), np.nan, sides * np.inf)
        rows = np.flatnonzero(np.isfinite(targets))
        at, low, high = (np.full(len(rows), start) for start in (0.0, -_REACH - 1, _REACH + 1))
        with np.errstate(all="ignore"):
            for _ in range(_MOST_STEPS):
                if not len(rows):
                    break
                sign, target, distance = sides[rows], targets[rows], np.sinh(at)
                log_tail, hazard = self._tail(sign * distance, sign)
                change = np.log(log_tail / target) * log_tail / hazard
                change[(at == 0) & (abs(log_tail - target) < 1e-14)] = 0  # the median is 0
                step = change / np.cosh(at)
                settled = abs(step) < 1e-9
                result[rows[settled]] = (sign * (distance + change))[settled] + 0.0
                short = log_tail > target
                low, high = np.where(short, at, low), np.where(short, high, at)
                at = np.where((low < at + step) & (at + step < high), at + step, (low + high) / 2)
                rows, at, low, high = (array[~settled] for array in (rows, at, low, high))
            result[rows] = np.where(high > _REACH, result[rows], sides[rows] * np.sinh(at))
        return result.reshape(log_p.shape)[()]

    def __repr__(self) -> str:
        return f"{self._link!r}.law"


def shifting(law: Law) -> Transfer:
    """Return what the link of a law does to log odds. The caller silences NumPy's warnings."""

    def place(odds: Array) -> Array:
        return np.asarray(law._invert(log_tails(abs(odds))[1], np.where(odds < 0, -1, 1)))

    def forward(odds: Array, theta: Array) -> Array:
        x = place(odds)
        moved = np.asarray(x + theta)
        side = np.where(moved < 0, -1, 1)
        log_tail = law._tail(moved, side)[0]
        # A place beyond the doubles is in so heavy a tail that no shift matters.
        return np.where(np.isinf(moved), odds, side * (log_complement(log_tail) - log_tail))

    def log_slope(odds: Array, theta: Array) -> Array:
        x = place(odds)
        # At an end, the hazard is the limit of the score's size.
        hazard = law._tail(np.copysign(_FAR, x), np.copysign(1, x))[1]
        hazard = np.where(hazard < 1 / _FAR**0.25, 0, np.where(hazard < _FAR**0.25, hazard, np.inf))
        at_end = np.where(theta == 0, 0, -np.sign(x) * theta * hazard)
        return np.where(np.isinf(x), at_end, law.logpdf(x + theta) - law.logpdf(x))

    def bend(odds: Array, theta: Array) -> Array:
        x = place(odds)
        stretch = np.exp(np.add(*log_tails(odds)) - law.logpdf(x))
        change = (law._score(np.asarray(x + theta)) - law._score(x)) * stretch
        return np.where(abs(x) < _FAR, change, 0)

    return Transfer(forward, lambda odds, theta: forward(odds, -theta), log_slope, bend)
