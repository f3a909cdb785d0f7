"""Goutis and Robert's projection: the member of a family that is closest to a given law."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from symdiv.comparison.divergence import total_kl
from symdiv.comparison.grids import Grid, grid_of
from symdiv.comparison.model import fit_structure, laws_of
from symdiv.comparison.nesting import Structure, is_uniform
from symdiv.comparison.sources import frequencies
from symdiv.divergence.pairs import distribution
from symdiv.divergence.pairs.adapters import as_distribution
from symdiv.models.fitted import Array
from symdiv.models.regression import FAMILIES, RegressionFit
from symdiv.models.regression.families import choose_link
from symdiv.models.results import Result

#: A divergence below this is what the search leaves of zero.
_NEGLIGIBLE = 1e-15
# The optimiser's tolerances are in nats, so the probabilities are made the counts of a sample.
_SAMPLE = 1e4


class Population(NamedTuple):
    """Rows with a law and a share each. `structure` has a family only if `fit` has it."""

    name: str
    laws: Any
    shares: Array
    structure: Structure
    fit: RegressionFit | None = None

    @classmethod
    def of(cls, truth: Any, weights: ArrayLike | None = None) -> Population:
        """Read one distribution, or a regression, whose rows have `weights` or else its own."""
        if not hasattr(truth, "structure"):
            if weights is not None:
                raise ValueError("weights are for the rows of a regression, and this is one law")
            return cls._of_law(as_distribution(truth))
        structure = truth.structure()
        if not isinstance(truth, RegressionFit) or structure.get("random"):
            raise ValueError(f"the rows of a {structure['name']} model have no laws of their own")
        if not truth.converged:
            raise ValueError(f"{structure['name']} did not converge, so it cannot be the truth")
        shares = truth.weights if weights is None else frequencies(weights, len(truth.weights))
        shares = np.ones(1) if is_uniform(structure) else shares / shares.sum()
        return cls(structure["name"], laws_of(truth, structure), shares, structure, truth)

    @classmethod
    def _of_law(cls, law: Any) -> Population:
        if law.shape not in ((), (1,)):
            raise ValueError(f"give one law, not an array of shape {law.shape}; or use specify")
        structure: dict[str, Any] = {"designs": {"mean": np.ones((1, 1))}}
        family = "binomial" if law.name == "bernoulli" else law.name
        if family in FAMILIES:
            structure["family"] = family
        if law.discrete and np.isfinite(top := np.reshape(law.support()[1], 1)):
            structure["trials"] = top.astype(float)
        return cls(law.name, law if law.shape else law[None], np.ones(1), structure)

    def rival(self, family: Any, link: str | None) -> Structure:
        """Describe a family on these rows: by its name, with the same terms, or as a fit has it."""
        if isinstance(family, RegressionFit):
            structure = family.structure()
            if link is not None or structure.get("random"):
                raise ValueError("a fit gives its own link, and may have no random intercept")
            if is_uniform(structure):  # any number of rows will do
                rows = np.zeros(len(self.shares), np.intp)
                structure = family.refit(np.zeros(len(rows)), rows=rows).structure()
            if len(structure["designs"]["mean"]) != len(self.shares):
                raise ValueError(f"{structure['name']} has other rows than {self.name} has")
        else:
            link = choose_link(family, link)
            name = f"{link} {family}" if family == "binomial" else family
            structure = {**self.structure, "name": name, "family": family, "link": link}
        self.check_measure(structure["name"], FAMILIES[structure["family"]].discrete)
        return structure

    def check_measure(self, name: str, discrete: bool) -> None:
        """Refuse a mass function against a density."""
        if discrete != self.laws.discrete:
            raise ValueError(
                f"one of {self.name} and {name} gives probabilities and the other a density, so"
                " they have no finite divergence"
            )

    def fit_on(self, grid: Grid, structure: Structure) -> RegressionFit:
        """Fit a family to the grid's cells, weighted by their probabilities."""
        weights = _SAMPLE * self.shares[grid.rows] * grid.probabilities
        if self.fit is not None and structure is self.structure:
            fit = self.fit.refit(grid.outcomes, weights, grid.rows)
        else:
            fit = fit_structure(structure, grid.outcomes, weights, grid.rows)
        if not fit.converged:
            raise ValueError(f"no member of {structure['family']} is closest to {self.name}")
        return fit

    def divergence(self, laws: Any) -> float:
        """Return the mean over the rows of the divergence to `laws`."""
        value = float(total_kl(self.laws, laws, self.shares))
        return 0.0 if value < _NEGLIGIBLE else value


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
        if population.laws.discrete or abs(fit.loglik - previous) < 1e-8 * _SAMPLE:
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
