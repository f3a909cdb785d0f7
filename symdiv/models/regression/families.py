"""The families, and how their linear predictors give the parameters of a distribution."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit, ndtr, ndtri

from symdiv.models._likelihoods import RowLikelihood
from symdiv.models.errors import check_choice
from symdiv.models.fitted import Array

_ALMOST_INFINITE = 1e20


class Family(NamedTuple):
    """A family has a role for each predictor. The first `regressions` of them take features."""

    title: str
    roles: tuple[str, ...]
    links: tuple[str, ...] = ("log",)
    regressions: int = 1

    @property
    def discrete(self) -> bool:
        """Whether outcomes are whole numbers."""
        return self.links != ("identity",)


#: "zero" is the chance of a structural zero, and "positive" that of passing a hurdle.
FAMILIES = {
    "poisson": Family("Poisson", ("mean",)),
    "negbin": Family("negative binomial", ("mean", "size")),
    "zip": Family("zero-inflated Poisson", ("mean", "zero"), regressions=2),
    "zinb": Family("zero-inflated negative binomial", ("mean", "zero", "size"), regressions=2),
    "hurdle-poisson": Family("hurdle Poisson", ("mean", "positive"), regressions=2),
    "hurdle-negbin": Family(
        "hurdle negative binomial", ("mean", "positive", "size"), regressions=2
    ),
    "binomial": Family("binomial", ("p",), ("logit", "probit")),
    "normal": Family("normal", ("loc", "scale"), ("identity",)),
    "student-t": Family("Student t", ("loc", "scale", "df"), ("identity",)),
    "laplace": Family("Laplace", ("loc", "scale"), ("identity",)),
    "normal-mixture": Family(
        "normal scale mixture", ("loc", "scale1", "scale2", "weight1"), ("identity",)
    ),
}


class Link(NamedTuple):
    """The map from a parameter to its predictor, the map back, and the latter's derivative."""

    forward: Callable[[Any], Any]
    inverse: Callable[[Any], Any]
    slope: Callable[[Any], Any]


LINKS = {
    "identity": Link(np.positive, np.positive, np.ones_like),
    "log": Link(np.log, np.exp, np.exp),
    "logit": Link(logit, expit, lambda x: expit(x) * expit(-x)),
    "probit": Link(ndtri, ndtr, lambda x: np.exp(-x * x / 2) / np.sqrt(2 * np.pi)),
    # A shape of zero is the simpler family, which a fit can therefore reach.
    "shape": Link(
        lambda x: np.log1p(np.divide(1, x)),
        lambda x: 1 / np.expm1(x),
        lambda x: -np.exp(x) / np.expm1(x) ** 2,
    ),
}

#: The link of each role after the first. The kernels take a hurdle's logit to be that of a zero.
ROLE_LINKS = {
    **dict.fromkeys(("zero", "positive", "weight1"), "logit"),
    **dict.fromkeys(("scale", "scale1", "scale2"), "log"),
    **dict.fromkeys(("size", "df"), "shape"),
    "sd": "identity",
}


def choose_link(family: str, link: str | None) -> str:
    """Check the names of a family and its link, and return the link or else the family's usual."""
    links = FAMILIES[check_choice("family", family, tuple(FAMILIES))].links
    return links[0] if link is None else check_choice(f"{family} link", link, links)


class LaplaceLikelihood:
    """The terms of a RowLikelihood. The density has a kink, so curvatures are expected ones."""

    def derivatives(
        self, y: ArrayLike, predictors: Sequence[ArrayLike], trials: ArrayLike | None = None
    ) -> Array:
        """Return the varying part of the log-likelihood, its slopes and its curvatures."""
        loc, log_scale = map(np.asarray, predictors)
        rate = np.exp(-log_scale)
        z = np.subtract(y, loc) * rate
        terms = (-log_scale - abs(z), np.sign(z) * rate, abs(z) - 1, rate**2, 0, 1)
        return np.array(np.broadcast_arrays(*terms))

    def constants(self, y: ArrayLike, trials: ArrayLike | None = None) -> Array:
        """Return the rest of the log-likelihood."""
        return np.full(np.shape(y), -np.log(2))


@cache
def likelihood_of(family: str, link: str) -> RowLikelihood | LaplaceLikelihood:
    """Return what evaluates a family's rows."""
    if family == "laplace":
        return LaplaceLikelihood()
    return RowLikelihood(f"{family}-{link}" if family == "binomial" else family)


def parameters_of(
    family: str, link: str, predictors: Sequence[Array], trials: Array | None
) -> dict[str, Any]:
    """Return the parameters that these predictors give, by the names that `distribution` uses."""
    values: dict[str, Any] = {}
    with np.errstate(divide="ignore", over="ignore"):
        for role, predictor in zip(FAMILIES[family].roles, predictors, strict=True):
            value = LINKS[ROLE_LINKS.get(role, link)].inverse(predictor)
            values["zero" if role == "positive" else role] = value
    return values | {"trials": 1 if trials is None else trials} if family == "binomial" else values


def law_of(family: str, link: str, predictors: Sequence[Array], trials: Array | None) -> Any:
    """Return the `symdiv.Distribution` that has these predictors."""
    from symdiv.divergence.pairs import distribution, mixture

    values = parameters_of(family, link, predictors, trials)
    if link == "logit":
        return distribution(family, trials=values["trials"], logit=predictors[0])
    if family.startswith("hurdle") and not np.any(values["mean"]):  # every positive count is 1
        _, logits = np.broadcast_arrays(*predictors[:2])
        return distribution("binomial", trials=1, logit=-logits)
    if family == "normal-mixture":
        loc, *scales, weight = values.values()
        components = [distribution("normal", loc=loc, scale=scale) for scale in scales]
        return mixture(components, np.stack([weight, expit(-predictors[-1])], axis=-1))
    for role in values.keys() & {"size", "df"}:
        if np.isfinite(values[role]).any():  # one array cannot also hold the simpler family
            values[role] = np.minimum(values[role], _ALMOST_INFINITE)
    return distribution(family, **values)
