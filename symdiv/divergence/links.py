"""Links, and the divergence between a linked distribution and its baseline."""

from __future__ import annotations

import re
from functools import lru_cache
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from symdiv.divergence.laws import Law, shifting
from symdiv.kernels import ACTIVE, ORDER_RANGE, LinkKernels
from symdiv.kernels.generated.catalog import LINKS

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

    from symdiv.divergence.derived.base import Derived
    from symdiv.kernels.facts import Facts, Transfer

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

    __slots__ = ("_kernels", "_kinks", "_symmetric", "_transfer")
    _parameters: tuple[str, ...] = ("theta",)

    def __init__(
        self,
        kernels: LinkKernels,
        symmetric: bool = False,
        kinks: tuple[float, ...] = (),
        transfer: Transfer | None = None,
    ) -> None:
        self._kernels, self._symmetric = kernels, symmetric
        self._kinks, self._transfer = kinks, transfer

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
        return Law(self, self._kinks)

    @property
    def symmetric(self) -> bool:
        """Whether both directions are proved to agree, for every effect and order."""
        return self._symmetric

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

    def renyi_at_effects(
        self, effects: NDArray[np.float64], order: float, reverse: bool = False
    ) -> NDArray[np.float64]:
        """Return `renyi` at a fit's linear predictors, which may be overwritten."""
        return self.renyi(effects, order, reverse=reverse, out=effects)

    def apply(self, baseline: Any, theta: ArrayLike, *more: ArrayLike) -> Derived:
        """Return the linked distribution f_θ, as a frozen distribution of SciPy.

        Parameters
        ----------
        baseline : distribution
            f_0: from ``scipy.stats`` (frozen or new-style) or from symdiv, continuous or discrete.
        theta : array_like
            The effect. It broadcasts with the baseline's parameters.
        *more : array_like
            The long-term effect of the Yang-Prentice link, whose `theta` is the short-term one.

        Examples
        --------
        >>> from scipy import stats
        >>> linked = sd.link("po").apply(stats.expon(), 2)
        >>> linked.cdf(1e-300), linked.logsf(1000), linked.median()
        (np.float64(7.389056098...e-300), np.float64(-1002.0), np.float64(0.126928011...))
        """
        from symdiv.divergence.derived.linked import apply  # It loads scipy.stats.

        return apply(self, baseline, (theta, *more))

    def parent(self, lifetime: Any, theta: float, *more: float) -> Derived:
        """Return the lifetime whose equilibrium distribution is this link applied to `lifetime`'s.

        Its survival function is S g(Sᵉ) / g(1), where S and Sᵉ are those of `lifetime` and of its
        `equilibrium`, and g is the slope of the link.

        Parameters
        ----------
        lifetime : distribution
            One continuous distribution on x ≥ 0, with a finite mean.
        theta, *more : float
            As in `apply`.

        Raises
        ------
        ValueError
            If that formula is not a survival function. The message says why.

        Examples
        --------
        >>> from scipy import stats
        >>> sd.link("po").parent(stats.expon(), -0.5).mean()
        np.float64(1.6487212707...)
        """
        from symdiv.divergence.derived.parent import Parent

        return Parent(self, lifetime, (theta, *more))

    def _bind(self, values: tuple[Any, ...]) -> Transfer:
        """Return what the link does to log odds, at these effects."""
        self._check_count(values)
        return (self._transfer or shifting(self.law)).at(*values)

    def _check_count(self, values: tuple[Any, ...]) -> None:
        if len(values) != len(self._parameters):
            names = ", ".join(self._parameters)
            raise TypeError(f"the link takes the parameters {names}, but got {len(values)} values")

    def __repr__(self) -> str:
        return f"symdiv.link({self.name!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return link, (self.name,)


class YangPrentice(Link):
    """The link whose hazard ratio runs from exp(`short`) at first to exp(`long`) at last.

    It is proportional hazards where the effects are equal, and proportional odds where `long` is 0.
    Effects beyond ±400 give NaN.

    Examples
    --------
    >>> import symdiv as sd
    >>> sd.link("yang-prentice").kl(1, [1, 0, -1])
    array([0.36787944, 0.16395341, 0.28457296])
    """

    __slots__ = ()
    _parameters = ("short", "long")

    def kl(  # type: ignore[override]
        self, short: ArrayLike, long: ArrayLike, *, reverse: bool = False, out: Any = None
    ) -> Any:
        """Return the Kullback-Leibler divergence, as `Link.kl` does."""
        return self.renyi(short, long, 1.0, reverse=reverse, out=out)

    def renyi(  # type: ignore[override]
        self,
        short: ArrayLike,
        long: ArrayLike,
        order: ArrayLike,
        *,
        reverse: bool = False,
        out: Any = None,
    ) -> Any:
        """Return the Rényi divergence, as `Link.renyi` does."""
        return evaluate(self._kernels, (short, long), order, reverse, out)


def evaluate(
    kernels: LinkKernels, values: tuple[Any, ...], order: Any, reverse: bool, out: Any
) -> Any:
    """Call a Rényi kernel on the values of any number of parameters."""
    if isinstance(order, SCALARS):
        order = scalar_order(order)
    ufunc = kernels.renyi_reverse if reverse else kernels.renyi
    return ufunc(*values, order) if out is None else ufunc(*values, order, out=out)


def look_up(
    kind: str, name: str, df: float | None, catalog: tuple[Facts, ...]
) -> tuple[Facts, Any]:
    """Find a name in a catalog, and check the degrees of freedom, which the name may include."""
    key = str(name).lower().replace("_", "-").replace(" ", "")
    if match := re.fullmatch(r"(.+)\((?:df=)?(inf|[-+]?(?:\d+\.?|\.\d)\d*(?:e[-+]?\d+)?)\)", key):
        if df is not None:
            raise ValueError(f"{name!r} already has its degrees of freedom, so leave out df")
        key, df = match[1], float(match[2])
    facts = next((facts for facts in catalog if key in (facts.name, *facts.aliases)), None)
    if facts is None:
        names = [*(f.name for f in catalog), *(alias for f in catalog for alias in f.aliases)]
        raise ValueError(f"unknown {kind} {name!r}; choose from {', '.join(names)}")
    if facts.name != "student-t":
        if df is not None:
            raise ValueError(f"the {facts.name} {kind} has no degrees of freedom")
        return facts, None
    if df is None:
        raise ValueError(f'the Student t {kind} needs degrees of freedom, as in "student-t(df=3)"')
    low, high = facts.domains[1]
    if not isinstance(df, Real) or not low <= float(df) <= high:
        raise ValueError(f"df must be a number from {low} to {high}, not {df!r}")
    return facts, float(df)


def at_df(kernels: LinkKernels, facts: Facts, df: float) -> LinkKernels:
    """Fix the degrees of freedom, under a name that `look_up` reads."""
    suffix = f"(df={str(df).removesuffix('.0')})"
    return kernels.at_shape(facts.name + suffix, f"{facts.title} {suffix}", df, facts.series)


def _build(facts: Facts) -> Link:
    kind = Link if len(facts.domains) == 1 else YangPrentice
    kernels = (ACTIVE.links | ACTIVE.shaped_links)[facts.name]
    return kind(kernels, facts.symmetric, facts.kinks, facts.transfer)


@lru_cache
def _student(facts: Facts, df: float) -> Link:
    return Link(at_df(ACTIVE.shaped_links[facts.name], facts, df), facts.symmetric)


_LINKS = {facts.name: _build(facts) for facts in LINKS if facts.name != "student-t"}


def link(name: str | Link, *, df: float | None = None) -> Link:
    """Return a link by its name, in any letter case. A `Link` is returned as it is.

    Parameters
    ----------
    name : str or Link
        "po" (or "logit"), "ph" (or "cloglog"), "reversed-ph" (or "gumbel"), "probit", "laplace",
        "cauchy", "hypsecant", "student-t", "change-point" or "yang-prentice".
    df : float, optional
        The degrees of freedom of "student-t". The name "student-t(df=3)" gives them too.
    """
    if isinstance(name, Link):
        if df is not None:
            raise ValueError("df goes with the name of a link, not with a link")
        return name
    if df is None and (found := _LINKS.get(str(name))):
        return found
    facts, df = look_up("link", name, df, LINKS)
    return _LINKS[facts.name] if df is None else _student(facts, df)
