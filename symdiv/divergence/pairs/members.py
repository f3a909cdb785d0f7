"""Members of the catalog's families, whose divergences and densities are generated."""

from __future__ import annotations

import math
from collections.abc import Callable
from importlib import import_module
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from symdiv.divergence.pairs._laws import CatalogLaw
from symdiv.divergence.pairs.base import Array, Distribution, Shape, Univariate, bounded
from symdiv.divergence.pairs.forms import Form
from symdiv.divergence.pairs.generated.forms import FORMS
from symdiv.divergence.pairs.precise import generated

_BY_PARAMETERS = {(form.name, frozenset(form.domains)): form for form in FORMS}


def find_form(name: str, parameters: Any) -> Form | None:
    """Return the form of a family that has just these parameters."""
    return _BY_PARAMETERS.get((name, frozenset(parameters)))


class Member(Univariate):
    """Members of one family. After the form's own parameters may come a ``shift`` of them all."""

    def __init__(self, name: str, parameters: dict[str, Any]) -> None:
        shift = {"shift": parameters["shift"]} if "shift" in parameters else {}
        self._form = _BY_PARAMETERS[name, frozenset(parameters.keys() - shift)]
        self.name, self.discrete = name, self._form.discrete
        self.parameters = {key: parameters[key] for key in self._form.domains} | shift

    def check(self, infinities: bool = False) -> Self:
        """Raise if a parameter is outside its domain.

        Searching a long array for infinities would take a fifth as long as its divergences. The
        kernels give NaN for them, so by default that search waits for `_law`.
        """
        family = f"the {self.name.strip('_')} family"
        for key, domain in self._form.domains.items():
            values = self.parameters[key]
            domain.check(values, f"{key} of {family}", infinities or values.size < 10_000)
        if "high" in self.parameters and np.any(self.parameters["low"] >= self.parameters["high"]):
            raise ValueError(f"low must be below high in {family}")
        return self

    def support(self) -> tuple[Any, Any]:
        """Return the ends of the support."""
        lower, upper, _, _ = self._bulk()
        return lower[()], upper[()]

    def logpdf(self, x: ArrayLike) -> Any:
        """Return the logarithm of the density, or of the mass."""
        shape = self.shape
        points = np.asarray(x, float) + np.zeros(shape)
        # The kernel takes a row of points for each member.
        varying = [axis for axis in range(-len(shape), 0) if shape[axis] != 1]
        rows = np.moveaxis(points, varying, range(len(varying)))
        law = self._select(shape, np.ones(shape, bool))._law()
        found = law.log_density(rows.reshape(math.prod(shape), -1)) if rows.size else rows
        values = np.moveaxis(found.reshape(rows.shape), range(len(varying)), varying)
        if self.discrete:
            values[np.floor(points) < points] = -np.inf
        if (limits := np.isnan(values)).any():  # at the end of a support, or past an overflow
            method = "logpmf" if self.discrete else "logpdf"
            values[limits] = self._select(points.shape, limits)._scipy(method, points[limits])
        return np.where(self._unknown(), np.nan, values)[()]

    def cdf(self, x: ArrayLike) -> Any:
        """Return P(X ≤ x)."""
        return 1 - self.sf(x) if self._form.factor else self._scipy("cdf", x)

    def sf(self, x: ArrayLike) -> Any:
        """Return P(X > x)."""
        tail = self._scipy("sf", x)
        if not self._form.factor:
            return tail
        return np.where(np.less(x, self._shift), 1, self._factor() * tail)[()]

    def logcdf(self, x: ArrayLike) -> Any:
        """Return log P(X ≤ x)."""
        return super().logcdf(x) if self._form.factor else self._scipy("logcdf", x)

    def logsf(self, x: ArrayLike) -> Any:
        """Return log P(X > x)."""
        return super().logsf(x) if self._form.factor else self._scipy("logsf", x)

    def ppf(self, q: ArrayLike) -> Any:
        """Return the least x in the support with P(X ≤ x) ≥ q."""
        return self.isf(np.subtract(1, q)) if self._form.factor else self._scipy("ppf", q)

    def isf(self, q: ArrayLike) -> Any:
        """Return the least x in the support with P(X > x) ≤ q."""
        if not self._form.factor:
            return self._scipy("isf", q)
        at_zero = (self.sf(self._shift) <= q) & np.less_equal(q, 1)
        rest = self._scipy("isf", q / np.where(at_zero, 1, self._factor()))
        return np.where(at_zero, self._shift, rest)[()]

    def rvs(self, size: int | Shape | None = None, random_state: Any = None) -> Any:
        """Draw an array of shape `size`, by default one value from each member."""
        if self._form.factor:
            return super().rvs(size, random_state)
        return self._scipy("rvs", size=size, random_state=np.random.default_rng(random_state))

    def mean(self) -> Any:
        """Return the mean."""
        mean = self._scipy("mean")
        return self._shift + self._factor() * (mean - self._shift) if self._form.factor else mean

    @property
    def _own(self) -> list[Array]:
        return [np.asarray(self.parameters[key], float) for key in self._form.domains]

    @property
    def _shift(self) -> Any:
        return np.asarray(self.parameters["shift"], float) if "shift" in self.parameters else 0.0

    def _factor(self) -> Any:
        assert self._form.factor
        return self._form.factor(*self._own)[0]

    def _scipy(self, method: str, *arguments: Any, **options: Any) -> Any:
        family = getattr(import_module("scipy.stats"), self._form.scipy)
        with np.errstate(over="ignore", invalid="ignore"):
            given = self._form.to_scipy(*self._own)
            if method == "rvs" and "trials" in self.parameters:
                given["n"] = given["n"].astype(np.int64)
            given["loc"] = given.get("loc", 0) + self._shift
            return getattr(family, method)(*arguments, **given, **options)

    def _bulk(self) -> tuple[Array, Array, Array, Array]:
        shift = self._shift + np.zeros(self.shape)
        with np.errstate(all="ignore"):
            lower, upper, centre, width = self._form.landmarks(*self._own)
        return lower + shift, upper + shift, centre + shift, width

    def _law(self) -> CatalogLaw:
        self.check(infinities=True)
        table = np.column_stack([*self._own, self._shift + np.zeros(self.shape)])
        return CatalogLaw(self._form.kernels, table, *self.support())

    def _landmarks(self, detail: int) -> tuple[Array, Array]:
        lower, upper, centre, width = self._bulk()
        return bounded(lower, upper, [centre], [width])

    def _origin(self) -> float:
        return self.parameters["low"].item() if self.name == "_uniform" else super()._origin()

    def _moved(self, step: float) -> Univariate:
        if self.name != "_uniform":
            return super()._moved(step)
        low, _, width = self._own
        return Member("uniform", {"low": np.zeros_like(low), "high": width, "shift": low + step})

    def _widened(self) -> Member:
        if not self._form.widen:
            return self
        wider = {key: np.asarray(v, float) for key, v in self._form.widen(*self._own).items()}
        shift = {"shift": self._shift} if "shift" in self.parameters else {}
        return Member(self._form.within, wider | shift)

    def _matched(self, other: Distribution) -> tuple[Member, Member] | None:
        """Return the two in one form, if there is one."""
        if not isinstance(other, Member):
            return None
        pair = (self, other) if self._form is other._form else (self._widened(), other._widened())
        return pair if pair[0]._form is pair[1]._form else None

    def _closed_form(self, other: Distribution, order: Any) -> Array | None:
        if not (pair := self._matched(other)):
            return None
        first, second = pair
        kernels, arguments = first._form.kernels, (*first._own, *second._own)
        is_kl = isinstance(order, float) and order == 1
        values = np.asarray(kernels.kl(*arguments) if is_kl else kernels.renyi(*arguments, order))
        if "shift" in first.parameters or "shift" in second.parameters:
            values = np.where(first._shift == second._shift, values, np.nan)
        return values

    def _precise_form(self, other: Distribution, order: float) -> Any:
        pair = self._matched(other)
        if not pair or pair[0]._shift != pair[1]._shift:
            return np.nan
        function = generated("kl" if order == 1 else "renyi", pair[0]._form.row)
        return function(*pair[0]._own, *pair[1]._own, order)

    def _precise_density(self) -> Callable[[Any], Any]:
        from mpmath import mp

        log_density, floor = generated("log_density", self._form.row)(*self._own), -mp.mpf(1e300)
        (lower, upper), shift = map(float, self.support()), float(self._shift)

        def density(x: Any) -> Any:
            if not lower <= x <= upper:
                return mp.zero
            value = mp.zero if lower == upper else log_density(x - shift)
            # A doubly exponential tail would outgrow mpmath, so a negligible one stands in for it.
            return mp.exp(floor) / (1 + x**2) if -mp.inf < value < floor else mp.exp(value)

        return density

    def _is_symmetric(self) -> bool:
        rest = [value for key, value in self.parameters.items() if key != self._form.even_about]
        return self._form.even_about is not None and all(np.ptp(value) == 0 for value in rest)
