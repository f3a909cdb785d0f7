"""What every array of distributions offers, to users and to the divergences."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial, reduce
from importlib import import_module
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

if TYPE_CHECKING:
    from symdiv.divergence.pairs._laws import Law

Array = NDArray[np.float64]
Shape = tuple[int, ...]


class Distribution(ABC):
    """An array of distributions, as `distribution` and `mixture` return it.

    Those on the real line or the integers have SciPy's methods ``logpdf``, ``pdf``, ``cdf``,
    ``logcdf``, ``sf``, ``logsf``, ``ppf``, ``isf``, ``rvs``, ``mean`` and ``support``. For counts,
    ``pdf`` is the mass. Indexing selects members.

    Attributes
    ----------
    name : str
        The family.
    parameters : dict of str to array
        The parameters, before they are broadcast.
    discrete : bool
        Whether these are distributions of counts.
    """

    name: str
    parameters: dict[str, Any]
    discrete: bool = False
    #: How many trailing axes of a parameter belong to one member, where that is not none.
    _core: tuple[int, ...] = ()
    #: Whether the name and parameters say everything, so that members can be stacked and pickled.
    _stacks = True

    @property
    def shape(self) -> Shape:
        """The shape of the array of distributions."""
        shapes = {value.shape[: value.ndim - core] for value, core in self._arrays()}
        return shapes.pop() if len(shapes) == 1 else np.broadcast_shapes(*shapes)

    def __getitem__(self, index: Any) -> Self:
        return self._select(self.shape, index)

    def __reduce_ex__(self, protocol: Any) -> Any:
        if not self._stacks:
            return super().__reduce_ex__(protocol)
        make = import_module("symdiv.divergence.pairs").distribution
        return partial(make, self.name, **self.parameters), ()

    def __repr__(self) -> str:
        listed = "".join(f", {key}={value}" for key, value in self.parameters.items())
        return f"distribution({self.name!r}{listed})"

    def _arrays(self) -> list[tuple[Any, int]]:
        cores = self._core or (0,) * len(self.parameters)
        return list(zip(self.parameters.values(), cores, strict=True))

    def _with(self, values: list[Any]) -> Self:
        """Return a copy with other parameters, which are not checked."""
        other = object.__new__(type(self))
        vars(other).update(vars(self), parameters=dict(zip(self.parameters, values, strict=True)))
        return other

    def _select(self, shape: Shape, index: Any) -> Self:
        """Broadcast to `shape`, and then index."""
        return self._with([select(value, shape, index, core) for value, core in self._arrays()])

    def _unknown(self) -> Any:
        """Return which members have a parameter that is NaN."""
        gaps = ((np.isnan(np.asarray(value, float)), core) for value, core in self._arrays())
        found = (gap.any(tuple(range(-core, 0))) for gap, core in gaps)
        return reduce(np.logical_or, found)

    def _closed_form(self, other: Distribution, order: Any) -> Array | None:
        """Return the divergences from `other`, NaN for a pair that has no closed form.

        A negative value marks a pair that needs the digits of `_precise_form`.
        """
        return None

    def _precise_form(self, other: Distribution, order: float) -> Any:
        """Return that of a single pair, as an mpmath number that may have lost digits."""
        return np.nan

    def _is_symmetric(self) -> bool:
        """Whether each divergence between any two members is proved to be symmetric."""
        return False


class Univariate(Distribution):
    """Distributions on the real line or the integers."""

    @abstractmethod
    def support(self) -> tuple[Any, Any]:
        """Return the ends of the support."""

    @abstractmethod
    def cdf(self, x: ArrayLike) -> Any:
        """Return P(X ≤ x)."""

    @abstractmethod
    def sf(self, x: ArrayLike) -> Any:
        """Return P(X > x)."""

    @abstractmethod
    def mean(self) -> Any:
        """Return the mean."""

    @abstractmethod
    def logpdf(self, x: ArrayLike) -> Any:
        """Return the logarithm of the density, or of the mass."""

    def pdf(self, x: ArrayLike) -> Any:
        """Return the density, or the mass."""
        return np.exp(self.logpdf(x))

    def logcdf(self, x: ArrayLike) -> Any:
        """Return log P(X ≤ x)."""
        with np.errstate(divide="ignore"):
            return np.log(self.cdf(x))

    def logsf(self, x: ArrayLike) -> Any:
        """Return log P(X > x)."""
        with np.errstate(divide="ignore"):
            return np.log(self.sf(x))

    def ppf(self, q: ArrayLike) -> Any:
        """Return the least x in the support with P(X ≤ x) ≥ q."""
        return self._least(lambda x: self.cdf(x) >= q, np.asarray(q))

    def isf(self, q: ArrayLike) -> Any:
        """Return the least x in the support with P(X > x) ≤ q."""
        return self._least(lambda x: self.sf(x) <= q, np.asarray(q))

    def rvs(self, size: int | Shape | None = None, random_state: Any = None) -> Any:
        """Draw an array of shape `size`, by default one value from each member."""
        rng = np.random.default_rng(random_state)
        return self.isf(1 - rng.random(self.shape if size is None else size))

    @abstractmethod
    def _law(self) -> Law:
        """Return the densities of a one-dimensional array, for quadrature."""

    @abstractmethod
    def _landmarks(self, detail: int) -> tuple[Array, Array]:
        """Return the places where its mass lies, and how widely, with a column for each member.

        A width of zero marks the end of a support. A higher `detail` may give more places.
        """

    def _origin(self) -> float:
        """Return the point from which a single member's ends can be measured without rounding."""
        return float(np.ravel(self.parameters.get("shift", 0))[0])

    def _moved(self, step: float) -> Univariate:
        """Return the distributions of X + `step`."""
        moved = self._with(list(self.parameters.values()))
        moved.parameters["shift"] = self.parameters.get("shift", np.zeros(self.shape)) + step
        return moved

    def _precise_density(self) -> Callable[[Any], Any] | None:
        """Return the density of a single member as a function of mpmath numbers, if it has one."""
        return None

    def _least(self, holds: Callable[[Array], Any], q: Array) -> Any:
        """Bisect the doubles in the support, by their bits, for the first at which a test holds."""
        q, *ends, _ = np.broadcast_arrays(q, *self.support(), np.empty(self.shape))
        if self.discrete:  # SciPy may add up every mass below a count, so stay near the answer.
            reach = np.ones(q.shape)
            while (
                short := ~holds(reach) & (reach < np.minimum(ends[1], 2.0**62)) & (q <= 1)
            ).any():
                reach = np.where(short, 2 * reach, reach)
            ends[1] = np.where(holds(reach), np.clip(reach, *ends), ends[1])
        low, high = (_in_order(np.array(end, float).view(np.int64)) for end in ends)
        while (low < high).any():
            middle = (low >> 1) + (high >> 1) + (low & high & 1)
            passed = holds(_in_order(middle).view(float))
            low = np.where(passed, low, np.minimum(middle + 1, high))
            high = np.where(passed, middle, high)
        valid = (q >= 0) & (q <= 1) & ~self._unknown()
        return np.where(valid, _in_order(high).view(float), np.nan)[()]


def _in_order(bits: Any) -> Any:
    """Exchange the bits of doubles with integers that are in the same order."""
    return np.where(bits < 0, bits ^ np.iinfo(np.int64).max, bits)


def select(value: Any, shape: Shape, index: Any, core: int = 0) -> Array:
    """Broadcast all but the last `core` axes of an array to `shape`, and index those."""
    value = np.asarray(value, float)
    index = (*(index if isinstance(index, tuple) else (index,)), *(slice(None),) * core)
    whole = shape + value.shape[value.ndim - core :]
    return np.asarray((value if value.shape == whole else np.broadcast_to(value, whole))[index])


def bounded(lower: Any, upper: Any, places: Any, widths: Any) -> tuple[Array, Array]:
    """Return landmarks, from the ends of a support and rows of places inside it."""
    rows = np.zeros((2, 2 + len(places), len(lower)))
    rows[0, 0], rows[0, 1] = lower, upper
    rows[0, 2:], rows[1, 2:] = (np.reshape(side, (len(places), -1)) for side in (places, widths))
    return rows[0], rows[1]
