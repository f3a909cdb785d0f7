"""The standard law G of a location link, from the kernel that the fitters use."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

    from symdiv.divergence.links import Link

    Array = NDArray[np.float64]

LOG_HALF = -np.log(2)
_REACH = np.arcsinh(np.finfo(float).max)
_MOST_STEPS = 80


def log_complement(log_p: Array) -> Array:
    """Return log(1 - p)."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(log_p > LOG_HALF, np.log(-np.expm1(log_p)), np.log1p(-np.exp(log_p)))


def _log(p: ArrayLike) -> Array:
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
        return self.ilogcdf(_log(p))

    def isf(self, p: ArrayLike) -> Any:
        """Invert `sf`."""
        return self.ilogsf(_log(p))

    def ilogcdf(self, log_p: ArrayLike) -> Any:
        """Invert `logcdf`."""
        return self._invert(np.asarray(log_p, dtype=float), -1)

    def ilogsf(self, log_p: ArrayLike) -> Any:
        """Invert `logsf`."""
        return self._invert(np.asarray(log_p, dtype=float), 1)

    def _tail(self, x: Array, side: Any) -> tuple[Array, Array]:
        """Return the log of the mass above x, or below if `side` is -1, and g over that mass."""
        ends = np.where(side > 0, x, -np.inf), np.where(side > 0, np.inf, x)
        log_mass, lower, upper = self._link.kernels.interval_terms(*map(np.ravel, ends))[:3]
        log_mass = log_mass.reshape(x.shape)
        if not np.isfinite(x).all():
            log_mass = np.where(np.isfinite(x), log_mass, np.minimum(-side * x, 0))
        return log_mass, (upper - lower).reshape(x.shape)

    def _invert(self, log_p: Array, side: int) -> Any:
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
