"""The lifetime whose equilibrium distribution is a link applied to another's."""

from typing import Any

import numpy as np
from scipy.optimize import minimize_scalar

from symdiv.divergence.derived.baseline import as_given
from symdiv.divergence.derived.equilibrium import Lifetime, equilibrium
from symdiv.divergence.derived.linked import apply
from symdiv.divergence.laws import log_complement, log_tails
from symdiv.divergence.links import Link
from symdiv.divergence.pairs.base import Array

# Below these log odds, rounding hides how the link's slope leaves g(1).
_EARLY = np.array(-18.0)
_SLACK = 1e-7


class Parent(Lifetime):
    """The distribution with survival function S g(Sᵉ) / g(1). Get one from `Link.parent`.

    Attributes
    ----------
    link : Link
    lifetime : distribution
    effects : tuple of float
    """

    @np.errstate(all="ignore")
    def __init__(self, link: Link, lifetime: Any, effects: tuple[float, ...]) -> None:
        self._ages = ages = equilibrium(lifetime)
        self._linked = linked = apply(link, ages, effects)
        if linked.shape or np.isnan(linked.effects).any():
            raise ValueError("a parent takes one number for each effect")
        super().__init__(ages.support())
        self.link, self.lifetime, self.effects = link, ages.lifetime, effects

        self._start = linked._log_slope(np.array(-np.inf))
        if np.isinf(self._start):
            self._refuse(f"it divides by g(1), which is {np.exp(self._start):g} for this link")
        rise, bend = linked._log_slope(_EARLY) - self._start, linked._transfer.bend(_EARLY)
        # If log g is linear in Sᵉ at first, this is its slope.
        linear = abs(bend - rise) < 1e-12 + 1e-4 * abs(rise)
        self._early_rate = bend / np.exp(_EARLY) if linear else None

        sizes = np.concatenate([np.arange(0, 20, 1 / 16), np.geomspace(20, 250, 40)])
        quantiles = ages._at_odds(np.concatenate([-sizes, sizes]))
        points = np.unique([x for x in (*quantiles, *ages._brackets()[0]) if 0 < x < self.b])
        self._check_falls(points)
        self._atom = self._find_atom(points)
        self._table = points, np.maximum.accumulate(self._odds(points))

    def mean(self) -> Any:
        """Return the mean, which is the lifetime's over g(1)."""
        return self._ages.lifetime_mean * np.exp(-self._start)

    def _refuse(self, reason: str) -> None:
        raise ValueError(f"S g(Sᵉ) / g(1) is not a survival function: {reason}")

    def _rise(self, odds: Array) -> Array:
        """Return log(g(Sᵉ) / g(1))."""
        rise = self._linked._log_slope(odds) - self._start
        if self._early_rate is None:
            return np.where(odds == -np.inf, 0, rise)
        return np.where(odds < _EARLY, self._early_rate * np.exp(odds), rise)

    def _hazards(self, x: Array, odds: Array) -> tuple[Array, Array]:
        """Return the lifetime's hazard, and the rate at which log g(Sᵉ) rises with time."""
        log_sf, odds = self.lifetime.logsf(x), np.maximum(odds, -700)
        log_speed = log_sf - np.log(self._ages.lifetime_mean)
        rate = self._linked._transfer.bend(odds) * np.exp(log_speed - np.add(*log_tails(odds)))
        if self._early_rate is not None:
            rate = np.where(odds < _EARLY, self._early_rate * np.exp(log_speed), rate)
        return np.exp(self.lifetime.logpdf(x) - log_sf), rate

    def _check_falls(self, points: Array) -> None:
        """Search for a negative density: on a grid, and then near the grid's worst point."""

        def margin(x: Any) -> Array:
            hazard, rate = self._hazards(x := np.asarray(x), self._ages._odds(x))
            return np.nan_to_num((hazard - rate) / (hazard + abs(rate) + 1 / self.mean()), nan=1)

        worst = int((margins := margin(points)).argmin())
        if margins[0] < -_SLACK:
            self._refuse("it rises above 1 just after x = 0")
        bounds = points[max(worst - 1, 0)], points[min(worst + 1, len(points) - 1)]
        found = minimize_scalar(margin, bounds=bounds, options={"xatol": 1e-5 * np.ptp(bounds)})
        least, x = min((margins[worst], points[worst]), (found.fun, found.x))
        if least < -_SLACK:
            self._refuse(f"it rises at x = {x:.4g}")

    def _find_atom(self, points: Array) -> float | None:
        """Return where a jump in g makes the survival function drop, if it does."""
        odds = self._ages._odds(points)
        low, high = odds[:-1], odds[1:]
        for _ in range(60):  # Keep the half of each cell over which log g changes more.
            middle = (low + high) / 2
            left, right = abs(np.diff(self._rise(np.array([low, middle, high])), axis=0))
            low, high = np.where(left > right, low, middle), np.where(left > right, middle, high)
        jumps = np.nan_to_num(self._rise(high) - self._rise(low)) / (1 + abs(self._rise(low)))
        if abs(jumps[largest := np.nan_to_num(abs(jumps)).argmax()]) < 1e-9:
            return None
        x = float(self._ages._at_odds(np.asarray(high[largest])))
        if jumps[largest] > 0:
            self._refuse(f"it jumps up at x = {x:.6g}")
        return x

    def _log_sf(self, x: Array, odds: Array) -> Array:
        log_sf = self.lifetime.logsf(x)
        return np.where(log_sf == -np.inf, log_sf, np.minimum(log_sf + self._rise(odds), 0))

    def _odds(self, x: Array) -> Array:
        log_sf = self._log_sf(x, self._ages._odds(x))
        return log_complement(log_sf) - log_sf

    def _log_density(self, x: Array) -> Array:
        if self._atom is not None:
            raise ValueError(
                f"there is no density: g jumps, which puts an atom at {self._atom:.6g}"
            )
        odds = self._ages._odds(x)
        log_sf, (hazard, rate) = self._log_sf(x, odds), self._hazards(x, odds)
        logs = log_sf + np.log(np.maximum(hazard - rate, 0))
        return np.where((x < 0) | (log_sf == -np.inf), -np.inf, logs)

    def _brackets(self) -> tuple[Array, Array]:
        return self._table

    def __reduce__(self) -> tuple[Any, ...]:
        return self.link.parent, (as_given(self.lifetime), *self.effects)

    def __repr__(self) -> str:
        return f"{self.link!r}.parent({self.lifetime!r}, {', '.join(map(str, self.effects))})"
