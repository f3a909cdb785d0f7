"""Goutis and Robert's projection: the member of a family that is closest to a given law."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from symdiv.comparison.grids import Grid, grid_of
from symdiv.comparison.nesting import Structure, is_uniform
from symdiv.comparison.population import SAMPLE, Population
from symdiv.divergence.pairs import distribution
from symdiv.divergence.pairs.adapters import as_distribution
from symdiv.models.fitted import Array
from symdiv.models.regression import RegressionFit
from symdiv.models.results import Result


@dataclass(frozen=True, repr=False, eq=False)
class Projection(Result):
    """The member of a family that is closest to a given law.

    Attributes
    ----------
    names : tuple of str
        The given law's, and the family's.
    kl : float
        K(law : closest member) for one observation, averaged over the rows of a regression.
    law : Distribution
        The closest member. A regression with features has one for each row.
    parameters : dict
        Its parameters, or a regression's coefficients and other parameters.
    """

    names: tuple[str, str]
    kl: float
    law: Any
    parameters: dict[str, float]

    @property
    def table(self) -> pd.DataFrame:
        """The parameters."""
        return pd.DataFrame(self.parameters.items(), columns=["parameter", "value"])

    @property
    def heading(self) -> str:
        """What was projected, and how close the family comes."""
        given, family = self.names
        return f"The closest {family} to {given}\nDivergence {self.kl:.6g} nats an observation"

    def _shown(self) -> pd.DataFrame:
        return self.table


def project(
    law: Any,
    family: Any,
    *,
    link: str | None = None,
    start: Mapping[str, float] | None = None,
    weights: ArrayLike | None = None,
) -> Projection:
    """Find the member f of a family that minimises K(law : f).

    It is the limit of the family's maximum likelihood fit to a growing sample from the law.

    Parameters
    ----------
    law : distribution or RegressionFit
        One distribution, or a regression from `fit` or `specify`.
    family : str, RegressionFit or callable
        The name of a family of `fit`, which gets the regression's terms, or a fit to the same rows,
        which gives its family and terms. With `start`, it is any name that `distribution` takes, or
        a function from parameters to a distribution, such as ``scipy.stats.gamma``.
    link : {"logit", "probit"}, optional
        For the binomial family.
    start : dict, optional
        The parameters to vary, and where a local search for them begins.
    weights : array_like, optional
        The relative frequency of each row of a regression.

    Examples
    --------
    >>> import symdiv as sd
    >>> sd.project(sd.distribution("zip", mean=2, zero=0.5), "poisson")
    The closest poisson to zip
    Divergence 0.207388 nats an observation
    ...
    """
    population = Population.of(law, weights)
    if start is not None:
        build = partial(distribution, family) if isinstance(family, str) else family
        return _search(population, build, start)
    if callable(family):
        raise ValueError("a family that is a function needs start=, its parameters to vary")
    return project_onto(population, population.rival(family, link))[0]


def project_onto(
    population: Population, structure: Structure
) -> tuple[Projection, RegressionFit, Grid]:
    """Return the projection on a family of `fit`, with the fit and the grid that found it."""
    previous = math.nan
    for step in 2.0 ** -np.arange(3, 10):
        grid = grid_of(population.laws, step)
        fit = population.fit_on(grid, structure)
        if population.laws.discrete or abs(fit.loglik - previous) < 1e-8 * SAMPLE:
            break
        previous = fit.loglik
    laws = fit.laws()[0 if is_uniform(structure) else grid.firsts]
    parameters = {**fit.coef, **fit.ancillary}
    if is_uniform(structure) and structure["family"] not in ("binomial", "normal-mixture"):
        parameters = laws.parameters
    parameters = {name: float(value) for name, value in parameters.items()}
    names, value = (population.name, structure["name"]), population.divergence(laws)
    if math.isinf(value):
        raise ValueError(f"no member of {names[1]} is at a finite divergence from {names[0]}")
    return Projection(names, value, laws, parameters), fit, grid


def _search(
    population: Population, build: Callable[..., Any], start: Mapping[str, float]
) -> Projection:
    """Minimise the cross-entropy by Nelder and Mead's method, which tolerates invalid points."""
    from scipy.optimize import minimize

    grid = grid_of(population.laws, 1 / 64)
    # In the farthest cells, rounding may take an outcome out of a law's support.
    weights = population.shares[grid.rows] * grid.probabilities
    outcomes, weights = grid.outcomes[weights > 1e-18], weights[weights > 1e-18]

    def member(values: Array) -> Any:
        return as_distribution(build(**dict(zip(start, values, strict=True))))

    def cross_entropy(values: Array) -> float:
        try:
            value = -weights @ member(values).logpdf(outcomes)
        except ValueError:
            return math.inf
        return math.inf if math.isnan(value) else float(value)

    values = np.array(list(start.values()), float)
    population.check_measure(name := member(values).name, member(values).discrete)
    if math.isinf(cross_entropy(values)):
        raise ValueError(f"at the start, {name} rules out outcomes that {population.name} allows")
    for _ in range(2):  # a fresh simplex escapes one that has collapsed
        options = {"xatol": 1e-8 * abs(values).max() + 1e-12, "fatol": 1e-13, "maxfev": 5000}
        found = minimize(cross_entropy, values, method="Nelder-Mead", options=options)
        values = found.x
    if not found.success:
        raise ValueError(f"no member of {name} was found to be closest; the search did not settle")
    law, parameters = member(values), dict(zip(start, values.tolist(), strict=True))
    return Projection((population.name, name), population.divergence(law), law, parameters)
