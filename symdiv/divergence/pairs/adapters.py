"""Recognise SciPy's distributions, as members of the catalog where they are."""

from __future__ import annotations

from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from symdiv.divergence.pairs.base import Array, Distribution, Univariate
from symdiv.divergence.pairs.categorical import Categorical, check_probabilities
from symdiv.divergence.pairs.external import External
from symdiv.divergence.pairs.generated.forms import FORMS
from symdiv.divergence.pairs.members import Member
from symdiv.divergence.pairs.mixtures import Mixture
from symdiv.divergence.pairs.multivariate import Dirichlet, MultivariateNormal

#: The most members of an array that can only be evaluated whole, so that each costs all of them.
MAX_OPAQUE = 1000

_CLASSIC = {form.scipy: form for form in FORMS if form.from_scipy}
# The new classes that have a classic twin, with its arguments in terms of their attributes.
_TWINS: dict[str, tuple[str, dict[str, str]]] = {
    "Normal": ("normal", {"loc": "mu", "scale": "sigma"}),
    "StandardNormal": ("normal", {"loc": "mu", "scale": "sigma"}),
    "Uniform": ("uniform", {"low": "a", "high": "b"}),
    "Binomial": ("binomial", {"trials": "n", "p": "p"}),
}
_RENAMED = {"ppf": "icdf", "isf": "iccdf", "sf": "ccdf", "logsf": "logccdf"}


def as_numbers(value: Any, what: str) -> Array:
    """Return an array of doubles. Masked entries become NaN."""
    array = np.asarray(value)
    if array.dtype.kind not in "biufO":
        raise TypeError(f"{what} must be real numbers, not {array.dtype}")
    array = array.astype(float, copy=False)
    return np.where(value.mask, np.nan, array) if type(value).__name__ == "MaskedArray" else array


def check_comparable(first: Distribution, second: Distribution) -> None:
    """Raise unless two distributions have densities with respect to one measure."""
    if isinstance(first, Univariate) != isinstance(second, Univariate):
        raise ValueError(f"{first.name} and {second.name} differ in their number of dimensions")
    if first.discrete != second.discrete:
        counts, density = (first, second) if first.discrete else (second, first)
        raise ValueError(
            f"{counts.name} has a mass function and {density.name} a density, so they cannot be "
            "compared or mixed; integrate the density over the cells of the counts first"
        )


def as_pair(first: Any, second: Any) -> tuple[Distribution, Distribution]:
    """Return two distributions that can be compared."""
    if not isinstance(first, Distribution):
        first, second = _on_shared_labels(first, second)
    pair = as_distribution(first), as_distribution(second)
    check_comparable(*pair)
    return pair


def _on_shared_labels(first: Any, second: Any) -> tuple[Any, ...]:
    """Line up two lists of masses whose categories are labelled."""
    if hasattr(first, "iloc") and hasattr(second, "iloc"):
        if first.ndim == second.ndim == 2:
            second = second.reindex(first.index)
        if not first.axes[-1].equals(second.axes[-1]):
            # A category that one side lacks has no mass there.
            labels = first.axes[-1].union(second.axes[-1], sort=False)
            sides = first, second
            return tuple(side.reindex(labels, axis=side.ndim - 1, fill_value=0) for side in sides)
    elif hasattr(first, "xk") and hasattr(second, "xk"):
        points = np.union1d(first.xk, second.xk)
        return tuple(
            np.bincount(points.searchsorted(side.xk), side.pk, len(points))
            for side in (first, second)
        )
    return first, second


def as_distribution(given: Any) -> Distribution:
    """Return symdiv's own form of a distribution or a probability vector."""
    if isinstance(given, Distribution):
        return given
    kind = type(given).__name__ if type(given).__module__.startswith("scipy.") else ""
    if kind == "multivariate_normal_frozen":
        return MultivariateNormal(given.mean, np.asarray(given.cov, float))
    if kind == "dirichlet_frozen":
        return Dirichlet(as_numbers(given.alpha, "alpha"))
    if kind == "Mixture":
        parts: list[Any] = [as_distribution(part) for part in given.components]
        return Mixture(parts, as_numbers(given.weights, "weights"))
    if kind in _TWINS:
        name, keys = _TWINS[kind]
        values = {key: as_numbers(getattr(given, theirs), key) for key, theirs in keys.items()}
        return Member(name, values).check()
    if hasattr(given, "freeze"):
        if given.numargs:
            raise ValueError(f"give scipy.stats.{given.name} its parameters ({given.shapes}) first")
        return _classic(given, (), {})
    # Each member of poisson_binom has a vector for its parameter.
    if hasattr(given, "dist") and hasattr(given, "kwds") and given.dist.name != "poisson_binom":
        return _classic(given.dist, given.args, given.kwds)
    if callable(getattr(given, "support", None)):
        return _opaque(given)
    if not (hasattr(given, "__array__") or isinstance(given, list | tuple)):
        raise TypeError(
            "expected a distribution from symdiv or scipy.stats, or a probability vector, "
            f"not {type(given).__name__}"
        )
    what = "a probability vector"
    return Categorical(check_probabilities(as_numbers(given, what), what))


def _classic(family: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Distribution:
    stats = import_module("scipy.stats")
    discrete = isinstance(family, stats.rv_discrete)
    names = [*(family.shapes or "").replace(",", " ").split(), "loc", "scale"]
    given = {"loc": 0} | ({} if discrete else {"scale": 1})
    given |= dict(zip(names, arguments, strict=False)) | keywords
    values = {key: as_numbers(value, key) for key, value in given.items()}
    name = str(family.name)
    if type(family) is not type(getattr(stats, name, None)):
        name = ""  # A subclass may have taken a built-in's name.

    if name in ("uniform", "beta"):
        low, width = values.pop("loc"), values.pop("scale")
        values |= {"low": low, "high": np.asarray(low + width)}
        if name == "uniform":
            return Member("_uniform", values | {"width": width}).check()
        return Member("beta", values).check()
    if name == "t" and (values["df"] == np.inf).all():
        name, values["loc"] = "norm", values["loc"] + np.zeros_like(values.pop("df"))
    if name == "chi2":
        name, values["a"], values["scale"] = "gamma", values.pop("df") / 2, 2 * values["scale"]
    if form := _CLASSIC.get(name):
        own = {key: np.asarray(values.pop(theirs)) for key, theirs in form.from_scipy.items()}
        shifted = "loc" in values and (values["loc"].ndim or values["loc"] != 0)
        return Member(form.name, own | ({"shift": values["loc"]} if shifted else {})).check()

    values["shift"] = values.pop("loc")
    if hasattr(family, "xk") and np.any(np.mod(family.xk, 1)):
        raise ValueError("masses that are not on the integers can be compared only with their like")
    gaps = hasattr(family, "xk") or isinstance(family, stats.rv_histogram)
    return External(family.name, partial(_call_classic, family), values, discrete, gaps).check()


def _call_classic(family: Any, method: str, x: Any, parameters: dict[str, Any]) -> Any:
    return getattr(family, method)(*(() if x is None else (x,)), **parameters)


def _opaque(given: Any) -> External:
    """Adapt an object that has SciPy's methods, old or new, but does not show its parameters."""
    shape = np.broadcast_shapes(
        *map(np.shape, given.support()), np.shape(_method(given, "ppf")(0.5))
    )
    if (size := np.prod(shape, dtype=int)) > MAX_OPAQUE:
        raise ValueError(
            f"an array of {type(given).__name__} may have {MAX_OPAQUE} members, not {size}; "
            "use symdiv.distribution or a frozen distribution of scipy.stats"
        )
    bases = {base.__name__ for base in type(given).__mro__}
    discrete = "DiscreteDistribution" in bases or not hasattr(given, "logpdf")
    members = {"member": np.arange(size, dtype=float).reshape(shape)}
    methods = partial(_call_opaque, given, shape)
    return External(type(given).__name__, methods, members, discrete, False).check()


def _method(given: Any, name: str) -> Any:
    return getattr(given, name if hasattr(given, name) else _RENAMED.get(name, name))


def _call_opaque(
    given: Any, shape: tuple[int, ...], method: str, x: Any, parameters: dict[str, Any]
) -> Any:
    """Evaluate all the members at each point, and keep the value of the one that it was for."""
    members = np.asarray(parameters["member"], int)
    if x is None:
        found = _method(given, method)()
        picked = [
            np.broadcast_to(part, shape).ravel()[members]
            for part in (found if method == "support" else [found])
        ]
        return picked if method == "support" else picked[0]
    x, members = np.broadcast_arrays(x, members)
    values = _method(given, method)(x.reshape(-1, *(1,) * len(shape)))
    return np.reshape(values, (x.size, -1))[np.arange(x.size), members.ravel()].reshape(x.shape)
