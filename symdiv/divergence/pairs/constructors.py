"""Make distributions by name, and mixtures of them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from symdiv.divergence.pairs.adapters import as_distribution, as_numbers, check_comparable
from symdiv.divergence.pairs.base import Univariate
from symdiv.divergence.pairs.categorical import Categorical, check_probabilities
from symdiv.divergence.pairs.containers import aligned, is_container, is_lazy
from symdiv.divergence.pairs.generated.forms import FORMS
from symdiv.divergence.pairs.members import Member, find_form
from symdiv.divergence.pairs.mixtures import Mixture
from symdiv.divergence.pairs.multivariate import Dirichlet, MultivariateNormal

_VECTOR_FAMILIES: dict[str, tuple[tuple[str, ...], Any]] = {
    "categorical": (("p",), lambda p: Categorical(check_probabilities(p, "p"))),
    "dirichlet": (("alpha",), Dirichlet),
    "multivariate-normal": (("mean", "cov"), MultivariateNormal),
}
_DEFAULTS = {"loc": 0.0, "scale": 1.0}
# What a family becomes when a parameter is infinite.
_LIMITS = {
    "student-t": ("df", "normal"),
    "negbin": ("size", "poisson"),
    "zinb": ("size", "zip"),
    "hurdle-negbin": ("size", "hurdle-poisson"),
}


def distribution(name: str, /, **parameters: Any) -> Any:
    """Make an array of distributions from a built-in family, without building SciPy objects.

    Parameters
    ----------
    name : str
        The family, such as ``"normal"``, ``"gamma"``, ``"negbin"`` or ``"dirichlet"``.
    **parameters : array_like
        Its parameters, which broadcast. ``loc`` defaults to 0 and ``scale`` to 1. A ``shift``
        moves a distribution that has no location of its own.

    Returns
    -------
    Distribution

    Examples
    --------
    >>> distribution("gamma", shape=[1, 2, 3], rate=2).mean()
    array([0.5, 1. , 1.5])
    """
    if name in _VECTOR_FAMILIES:
        keys, make = _VECTOR_FAMILIES[name]
        if parameters.keys() != set(keys):
            raise ValueError(_usage(name, parameters))
        return make(**{key: as_numbers(value, key) for key, value in parameters.items()})

    given = parameters.keys() - {"shift"}
    for implied in ((), ("scale",), ("loc",), ("loc", "scale")):
        if find_form(name, {*given, *implied}):
            break
    else:
        raise ValueError(_usage(name, given))
    arrays = {
        key: value if is_container(value) else as_numbers(value, key)
        for key, value in ({key: _DEFAULTS[key] for key in implied} | parameters).items()
    }
    if sum(map(is_container, arrays.values())) > 1:
        arrays = dict(zip(arrays, aligned(list(arrays.values())), strict=True))
    member = Member(name, arrays)
    if any(map(is_lazy, arrays.values())):
        return member  # Each block is checked when it is computed.
    if name in _LIMITS:
        key, limit = _LIMITS[name]
        infinite = np.asarray(arrays[key]) == np.inf
        if infinite.size and infinite.all() and "p" not in arrays:
            zero = np.zeros(member.shape)
            return distribution(limit, **{k: v + zero for k, v in arrays.items() if k != key})
    return member.check()


distribution.__module__ = "symdiv"  # Pickles name the public function.


def _usage(name: str, given: Any) -> str:
    rows = [(form.name, tuple(form.domains)) for form in FORMS if form.name[0] != "_"]
    rows += [(family, keys) for family, (keys, _) in _VECTOR_FAMILIES.items()]
    if choices := [f"({', '.join(keys)})" for family, keys in rows if family == name]:
        return f"the {name} family takes {' or '.join(choices)}, not ({', '.join(sorted(given))})"
    return f"unknown family {name!r}; choose from {', '.join(sorted(dict(rows)))}"


def mixture(components: Sequence[Any], weights: ArrayLike | None = None) -> Any:
    """Mix univariate distributions.

    Parameters
    ----------
    components : sequence
        Anything that `kl` takes: all densities, or all distributions of counts.
    weights : array_like, optional
        Their probabilities, along the last axis. By default they are equal.

    Returns
    -------
    Distribution

    Examples
    --------
    >>> parts = [distribution("poisson", mean=mean) for mean in (1, 5)]
    >>> print(mixture(parts, [0.75, 0.25]).mean())
    2.0
    """
    parts = [as_distribution(component) for component in components]
    shares = mixing_weights(weights, len(parts))
    univariate = [part for part in parts if isinstance(part, Univariate)]
    if len(univariate) < len(parts):
        raise ValueError("only univariate distributions can be mixed")
    for part in parts:
        check_comparable(parts[0], part)
    return Mixture(univariate, shares)


mixture.__module__ = "symdiv"


def mixing_weights(weights: ArrayLike | None, count: int) -> Any:
    """Check the weights of `count` components."""
    if not count:
        raise ValueError("at least one distribution is needed")
    shares = np.full(count, 1 / count) if weights is None else as_numbers(weights, "weights")
    if shares.shape[-1:] != (count,):
        raise ValueError(f"{count} distributions need {count} weights, not shape {shares.shape}")
    return check_probabilities(shares, "the weights")
