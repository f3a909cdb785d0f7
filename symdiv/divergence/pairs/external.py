"""Distributions from outside the catalog, known only through their methods."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from symdiv.divergence.pairs._laws import CallbackLaw
from symdiv.divergence.pairs.base import Array, Univariate, bounded

#: Given the name of one of SciPy's classic methods, its points and parameters, its values.
Methods = Callable[[str, Any, dict[str, Any]], Any]

_LEVELS = (1, 16, 256)  # of quantiles in each half, at each level of detail


class External(Univariate):
    """Distributions that `methods` evaluates, moved by the parameter ``shift``.

    With `gaps`, a zero density inside the support is a true zero and not an underflow.
    """

    _stacks = False

    def __init__(
        self, name: str, methods: Methods, parameters: dict[str, Any], discrete: bool, gaps: bool
    ) -> None:
        self.name, self.discrete, self._methods, self._gaps = name, discrete, methods, gaps
        self.parameters = {"shift": np.zeros(())} | parameters

    def check(self) -> Self:
        """Raise if SciPy rejects the parameters."""
        if np.any(np.isnan(self.support()[0]) & ~self._unknown()):
            raise ValueError(f"{self!r} has parameters outside their domain")
        return self

    def __repr__(self) -> str:
        shown = {"loc" if key == "shift" else key: value for key, value in self.parameters.items()}
        listed = (f"{k}={v}" for k, v in shown.items() if k != "member" and (k != "loc" or v.any()))
        return f"{self.name}({', '.join(listed)})"

    def support(self) -> tuple[Any, Any]:
        """Return the ends of the support."""
        lower, upper = self._call("support", None)
        shift = self.parameters["shift"] + np.zeros(self.shape)
        return lower + shift, upper + shift

    def logpdf(self, x: ArrayLike) -> Any:
        """Return the logarithm of the density, or of the mass."""
        return self._call("logpmf" if self.discrete else "logpdf", x - self.parameters["shift"])

    def cdf(self, x: ArrayLike) -> Any:
        """Return P(X ≤ x)."""
        return self._call("cdf", x - self.parameters["shift"])

    def sf(self, x: ArrayLike) -> Any:
        """Return P(X > x)."""
        return self._call("sf", x - self.parameters["shift"])

    def logcdf(self, x: ArrayLike) -> Any:
        """Return log P(X ≤ x)."""
        return self._call("logcdf", x - self.parameters["shift"])

    def logsf(self, x: ArrayLike) -> Any:
        """Return log P(X > x)."""
        return self._call("logsf", x - self.parameters["shift"])

    def ppf(self, q: ArrayLike) -> Any:
        """Return the least x in the support with P(X ≤ x) ≥ q."""
        return self._call("ppf", q) + self.parameters["shift"]

    def isf(self, q: ArrayLike) -> Any:
        """Return the least x in the support with P(X > x) ≤ q."""
        return self._call("isf", q) + self.parameters["shift"]

    def mean(self) -> Any:
        """Return the mean."""
        return self._call("mean", None) + self.parameters["shift"]

    def _call(self, method: str, x: Any, member: Any = ...) -> Any:
        given = {key: value[member] for key, value in self.parameters.items() if key != "shift"}
        # Quadrature probes far into the tails, where densities overflow and complain of it.
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            return self._methods(method, x, given)

    def _law(self) -> CallbackLaw:
        def log_density(member: int, x: Array) -> Array:
            try:
                values = self._call("logpmf" if self.discrete else "logpdf", x, member)
            except ArithmeticError:  # Find the points at which it overflowed.
                if len(x) == 1:
                    return np.array([np.nan])
                values = np.concatenate(
                    [log_density(member, half) for half in np.array_split(x, 2)]
                )
            return np.array(values, float)

        shift = self.parameters["shift"]
        return CallbackLaw(log_density, shift, *self.support(), self.discrete, self._gaps)

    def _landmarks(self, detail: int) -> tuple[Array, Array]:
        """Return quantiles, each as wide as the step to its nearer neighbour."""
        lower, upper = self.support()
        count = 2 * _LEVELS[detail] + 2
        quantiles = self.ppf(np.arange(1, count)[:, None] / count)
        steps = np.diff(quantiles, axis=0)
        widths = np.minimum(steps[1:], steps[:-1])
        if not np.isfinite(widths).all():
            raise ValueError(f"the quantiles of {self!r} could not be computed")
        places = quantiles[1:-1]
        if self.discrete:
            return bounded(lower, upper, places, np.maximum(widths, 1))
        # A pole is approached as the end of a support is.
        return bounded(lower, upper, places, np.where(self.logpdf(places) < np.inf, widths, 0))
