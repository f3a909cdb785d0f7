"""Finite mixtures of univariate distributions."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from importlib import import_module
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from symdiv.divergence.pairs._laws import MixtureLaw
from symdiv.divergence.pairs.base import Array, Shape, Univariate


class Mixture(Univariate):
    """Mixtures of `components`, whose weights lie along the last axis."""

    name, _core, _stacks = "mixture", (1,), False

    def __init__(self, components: list[Univariate], weights: Array) -> None:
        self.components, self.parameters = components, {"weights": weights}
        self.discrete = components[0].discrete

    def __reduce__(self) -> tuple[Any, ...]:
        make = import_module("symdiv.divergence.pairs").mixture
        return make, (self.components, self.parameters["weights"])

    def __repr__(self) -> str:
        return f"mixture({self.components}, weights={self.parameters['weights']})"

    @property
    def shape(self) -> Shape:
        """The shape of the array of distributions."""
        return np.broadcast_shapes(super().shape, *(part.shape for part in self.components))

    def support(self) -> tuple[Any, Any]:
        """Return the ends of the support."""
        lower, upper = np.full(self.shape, np.inf), np.full(self.shape, -np.inf)
        for weight, part in self._weighted():
            start, stop = part.support()
            np.minimum(lower, start, out=lower, where=weight > 0)
            np.maximum(upper, stop, out=upper, where=weight > 0)
        return lower[()], upper[()]

    def logpdf(self, x: ArrayLike) -> Any:
        """Return the logarithm of the density, or of the mass."""
        with np.errstate(divide="ignore", invalid="ignore"):
            terms = (np.log(weight) + part.logpdf(x) for weight, part in self._weighted())
            return reduce(np.logaddexp, terms)

    def cdf(self, x: ArrayLike) -> Any:
        """Return P(X ≤ x)."""
        return sum(weight * part.cdf(x) for weight, part in self._weighted())

    def sf(self, x: ArrayLike) -> Any:
        """Return P(X > x)."""
        return sum(weight * part.sf(x) for weight, part in self._weighted())

    def mean(self) -> Any:
        """Return the mean."""
        return sum(weight * np.where(weight, part.mean(), 0) for weight, part in self._weighted())

    def rvs(self, size: int | Shape | None = None, random_state: Any = None) -> Any:
        """Draw an array of shape `size`, by default one value from each member."""
        rng = np.random.default_rng(random_state)
        left = rng.random(self.shape if size is None else size)
        values = np.full(left.shape, np.nan)
        for weight, part in self._weighted():
            values = np.where((left >= 0) & (weight > 0), part.rvs(left.shape, rng), values)
            left = left - weight
        return values[()]

    def _weighted(self) -> list[tuple[Array, Univariate]]:
        weights = self.parameters["weights"]
        shares = np.moveaxis(weights / weights.sum(-1, keepdims=True), -1, 0)
        return list(zip(shares, self.components, strict=True))

    def _select(self, shape: Shape, index: Any) -> Self:
        chosen = super()._select(shape, index)
        chosen.components = [part._select(shape, index) for part in self.components]
        return chosen

    def _unknown(self) -> Any:
        parts = (part._unknown() for part in self.components)
        return reduce(np.logical_or, parts, super()._unknown())

    def _law(self) -> MixtureLaw:
        weights = np.transpose([weight for weight, _ in self._weighted()])
        return MixtureLaw([part._law() for part in self.components], weights, *self.support())

    def _landmarks(self, detail: int) -> tuple[Array, Array]:
        places, widths = zip(*(part._landmarks(detail) for part in self.components), strict=True)
        return np.concatenate(places), np.concatenate(widths)

    def _moved(self, step: float) -> Univariate:
        return Mixture([part._moved(step) for part in self.components], self.parameters["weights"])

    def _precise_density(self) -> Callable[[Any], Any] | None:
        from mpmath import mp

        densities = [found for part in self.components if (found := part._precise_density())]
        if len(densities) < len(self.components):
            return None
        weights = self.parameters["weights"].tolist()
        return lambda x: mp.fdot(weights, [density(x) for density in densities]) / mp.fsum(weights)
