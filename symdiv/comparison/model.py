"""One view of everything that can be compared."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symdiv.comparison.nesting import Structure, is_uniform
from symdiv.comparison.rounding import log_cells
from symdiv.models.fitted import Array
from symdiv.models.regression import FAMILIES, RegressionFit, fit_arrays


@dataclass(frozen=True, eq=False)
class Model:
    """A model of independent units. What its source cannot tell is None, or NaN.

    Attributes
    ----------
    pointwise, weights : ndarray
        Each unit's log-likelihood, and how often it was observed.
    outcomes, rows, units : ndarray
        For each row its outcome, its place or label in the data, and its unit.
    laws : Distribution
        Each row's fitted law, or the one law of them all, if the rows are independent.
    fit : Fitted
        What gives scores, refits and draws.
    support : tuple
        If given, `laws` are densities that stand for masses on the whole numbers in this range.
    pooling : ndarray
        If given, the unit that each of the source's own units belongs to.
    notes : tuple of str
        What a reader of the comparison should know about this model.
    """

    name: str
    pointwise: Array
    weights: Array
    nparams: float = math.nan
    discrete: bool | None = None
    outcomes: Any = None
    rows: Any = None
    units: Any = None
    structure: Structure = field(default_factory=dict)
    laws: Any = None
    fit: Any = None
    support: tuple[Any, Any] | None = None
    pooling: NDArray[np.intp] | None = None
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, fit: Any) -> Model:
        """Return the view of one of symdiv's fits."""
        structure = {**fit.structure(), "units": fit.units}
        facts = (fit.nparams, fit.discrete, fit.outcomes, fit.rows, fit.units, structure)
        laws = laws_of(fit, structure)
        return cls(structure["name"], fit.pointwise_loglik, fit.weights, *facts, laws, fit)

    def pool(self, values: Array) -> Array:
        """Add up values for the source's own units, on the last axis, within this view's."""
        if self.pooling is None:
            return values
        order = np.argsort(self.pooling, kind="stable")
        starts = np.flatnonzero(np.diff(self.pooling[order], prepend=-1))
        return np.add.reduceat(values[..., order], starts, axis=-1)

    @property
    def row_weights(self) -> Array:
        """How many times each row was observed."""
        return self.weights[self.units]

    def loglik_of(self, outcomes: Array) -> Array:
        """Return each unit's log-likelihood for other outcomes. Leading axes are kept."""
        if self.laws is None:
            return self.pool(self.fit.loglik_of(outcomes))
        if self.support is None:
            return self.pool(self.laws.logpdf(outcomes))
        return self.pool(log_cells(self.laws, outcomes, *self.support))

    def simulate(self, size: int, rng: np.random.Generator) -> Array:
        """Draw `size` outcomes for each row."""
        if hasattr(self.fit, "simulate"):
            draws = self.fit.simulate(size, seed=rng)
        else:
            draws = self.laws.rvs((size, len(self.outcomes)), rng)
        return draws if self.support is None else np.clip(np.rint(draws), *self.support)

    def derivatives(self) -> tuple[Array, Array] | None:
        """Return the units' scores and the observed information, if this is a maximum."""
        if not hasattr(self.fit, "scores") or self.support is not None:
            return None
        return self.pool(self.fit.scores().T).T, self.fit.information()

    def refit(self, weights: Array) -> Model | None:
        """Return the model's laws as fitted with other weights, or None if that fails."""
        try:
            fit = self.fit.refit(weights=weights if self.pooling is None else weights[self.pooling])
        except ValueError:  # a resample may be separated, or lack a level or every event
            return None
        if not fit.converged:
            return None
        return replace(self, fit=fit, laws=laws_of(fit, self.structure), weights=weights)


def unconverged(name: str) -> ValueError:
    """Return the error for a fit that stopped short of an optimum."""
    return ValueError(f"{name} did not converge, so it cannot be compared")


def laws_of(fit: Any, structure: Structure) -> Any:
    """Return the laws of a fit's rows, or only the first if all are the same."""
    laws = fit.laws() if hasattr(fit, "laws") else None
    return laws[:1] if laws is not None and is_uniform(structure) else laws


def fit_structure(
    structure: Structure, outcomes: Array, weights: Array, rows: Any = slice(None)
) -> RegressionFit:
    """Fit the regression that `structure` describes to outcomes at some rows of its design."""
    family, designs = structure["family"], structure["designs"]
    has_zero_part = FAMILIES[family].regressions > 1
    if has_zero_part and structure.get("zero_offset") is not None:
        raise ValueError("a model with an offset in its zero part cannot be rebuilt")
    given = {
        "Z": designs.get("zero") if has_zero_part else None,
        "offset": structure.get("offset"),
        "trials": structure.get("trials") if family == "binomial" else None,
    }
    options = {name: values[rows] for name, values in given.items() if values is not None}
    options |= {"link": structure.get("link"), "weights": weights, "intercept": False}
    return fit_arrays(designs["mean"][rows], outcomes, family, **options)
