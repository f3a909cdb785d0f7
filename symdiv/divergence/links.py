"""Links, and the divergence between a linked distribution and its baseline."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from symdiv.divergence.laws import Law
from symdiv.kernels import ACTIVE, ORDER_RANGE, LinkKernels

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

_LOWEST, _HIGHEST = ORDER_RANGE
SCALARS = (float, int, np.floating, np.integer)


def check_order(order: float) -> None:
    """Raise unless `order` is a valid Rényi order."""
    if not _LOWEST <= float(order) <= _HIGHEST:
        raise ValueError(f"order must be positive, from {_LOWEST} to {_HIGHEST}, not {order}")


@lru_cache
def scalar_order(order: float) -> NDArray[np.float64]:
    """Check an order that is not NaN, and return it as an array, which a ufunc takes faster."""
    if not np.isnan(order):
        check_order(order)
    return np.array(order, dtype=float)


class Link:
    """A rule that turns any baseline distribution f_0 into f_θ. Get one from `link`.

    θ = 0 is no effect, and a positive θ means earlier events. The divergences, in nats, do not
    depend on the baseline. They are NumPy ufuncs underneath: arguments broadcast, NaN gives NaN,
    and pandas, xarray and Dask inputs keep their type. Results are always float64.
    """

    __slots__ = ("_kernels",)

    def __init__(self, kernels: LinkKernels) -> None:
        self._kernels = kernels

    @property
    def kernels(self) -> LinkKernels:
        """The compiled functions behind this link."""
        return self._kernels

    @property
    def name(self) -> str:
        """The name that `link` knows it by."""
        return self._kernels.name

    @property
    def title(self) -> str:
        """The name of the model, in words."""
        return self._kernels.title

    @property
    def law(self) -> Law:
        """The standard law G of a location link, for which F_θ = G(G⁻¹(F_0) + θ)."""
        return Law(self)

    def kl(self, theta: ArrayLike, *, reverse: bool = False, out: Any = None) -> Any:
        """Return the Kullback-Leibler divergence K(f_θ : f_0).

        Parameters
        ----------
        theta : array_like
            The effect.
        reverse : bool, optional
            Return K(f_0 : f_θ).
        out : ndarray, optional
            Where to store the result.

        Examples
        --------
        >>> import symdiv as sd
        >>> sd.link("po").kl([1e-8, 710])
        array([1.66666667e-17, 7.08000000e+02])
        """
        ufunc = self._kernels.kl_reverse if reverse else self._kernels.kl
        return ufunc(theta) if out is None else ufunc(theta, out=out)

    def renyi(
        self, theta: ArrayLike, order: ArrayLike, *, reverse: bool = False, out: Any = None
    ) -> Any:
        """Return the Rényi divergence of f_θ from f_0, which is ``inf`` where its integral is.

        Parameters
        ----------
        theta : array_like
            The effect.
        order : array_like
            From 1e-100 to 1e100; order 1 is `kl`. A scalar outside that range raises, and an
            entry of an array gives NaN.
        reverse : bool, optional
            Return the divergence of f_0 from f_θ.
        out : ndarray, optional
            Where to store the result.

        Examples
        --------
        >>> import symdiv as sd
        >>> sd.link("ph").renyi([-1, 1], order=2)
        array([       inf, 0.51011987])
        """
        if isinstance(order, SCALARS):
            order = scalar_order(order)
        ufunc = self._kernels.renyi_reverse if reverse else self._kernels.renyi
        return ufunc(theta, order) if out is None else ufunc(theta, order, out=out)

    def renyi_at_effects(self, effects: NDArray[np.float64], order: float) -> NDArray[np.float64]:
        """Return `renyi` at a fit's linear predictors, which may be overwritten."""
        return self.renyi(effects, order, out=effects)

    def __repr__(self) -> str:
        return f"symdiv.link({self.name!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return link, (self.name,)


_LINKS = {name: Link(kernels) for name, kernels in ACTIVE.links.items()}
_ALIASES = {alias: found for found in _LINKS.values() for alias in found.kernels.aliases}


def link(name: str | Link) -> Link:
    """Return a link by its name, in any letter case. A `Link` is returned as it is.

    Parameters
    ----------
    name : str or Link
        "po" (or "logit"), "ph" (or "cloglog"), "reversed-ph" (or "gumbel"), "probit", "laplace"
        or "change-point".
    """
    if isinstance(name, Link):
        return name
    key = str(name).lower().replace("_", "-")
    if found := _LINKS.get(key) or _ALIASES.get(key):
        return found
    raise ValueError(f"unknown link {name!r}; choose from {', '.join([*_LINKS, *_ALIASES])}")
