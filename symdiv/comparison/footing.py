"""Put models on a common footing: the same rows, the same units and the same measure."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from symdiv.comparison.model import Model
from symdiv.models.regression import RegressionFit


def align(models: Sequence[Model], workers: int | None = None) -> list[Model]:
    """Return the models in a form that can be compared. Their notes say what that took."""
    if mixed := next((model for model in models if model.structure.get("random")), None):
        models = [_written_out(model, mixed) for model in models]
    for pair in combinations(models, 2):
        _check_rows(*pair)
    if mass := next((model for model in models if model.discrete), None):
        models = [_rounded(m, mass, workers) if m.discrete is False else m for m in models]
    elif len({_atom(model) for model in models if model.discrete is False}) > 1:
        raise ValueError(
            "one model has a mass at zero and the other a density there, so their ratio depends on"
            " the outcome's units"
        )
    coarsest = min(models, key=lambda model: len(model.weights))
    models = [_pooled(m, coarsest) if _differ(m.units, coarsest.units) else m for m in models]
    first, *others = models
    for other in others:
        if len(first.weights) != len(other.weights):
            sizes = f"{len(first.weights)} and {len(other.weights)} units"
            raise _different_rows(first, other, f"they have {sizes}")
        if _differ(first.weights, other.weights):
            raise _different_rows(first, other, "their weights differ")
    return models


def _written_out(model: Model, mixed: Model) -> Model:
    """Repeat a regression's rows by their weights, as a fit with a random intercept did its own."""
    weights = model.weights
    plain = isinstance(model.fit, RegressionFit) and model.laws is not None
    if not plain or (weights == 1).all() or (weights % 1).any():
        return model
    if weights.sum() != len(mixed.outcomes):
        return model
    copies = np.repeat(np.arange(len(weights)), weights.astype(np.intp))
    rows = None if model.rows is None else model.rows[copies]
    repeated = Model.of(model.fit.refit(rows=copies))
    return replace(repeated, name=model.name, nparams=model.nparams, rows=rows, notes=model.notes)


def _atom(model: Model) -> bool:
    return model.structure.get("family") == "two-part"


def _differ(first: np.ndarray | None, second: np.ndarray | None) -> bool:
    return first is not None and second is not None and not np.array_equal(first, second)


def _different_rows(reference: Model, fitted: Model, why: str) -> ValueError:
    return ValueError(
        f"{reference.name} and {fitted.name} were not fitted to the same rows: {why}. Fit both to"
        " one data set, without the rows in which either has a missing value"
    )


def _check_rows(reference: Model, fitted: Model) -> None:
    families = [model.structure.get("family") for model in (reference, fitted)]
    if all(families) and len({str(family).startswith("survival") for family in families}) > 1:
        raise ValueError(
            f"only one of {reference.name} and {fitted.name} is a survival fit, whose likelihood"
            " allows for censoring and has a mass at each event time"
        )
    if not _same_rows(reference.rows, fitted.rows):
        raise _different_rows(reference, fitted, "they kept different ones, or in another order")
    if reference.outcomes is None or fitted.outcomes is None:
        return
    sizes = len(reference.outcomes), len(fitted.outcomes)
    if sizes[0] != sizes[1]:
        raise _different_rows(reference, fitted, "they used {} and {} rows".format(*sizes))
    if _differ(reference.outcomes, fitted.outcomes):
        raise _different_rows(
            reference, fitted, "their outcomes differ, or are on different scales"
        )
    if _differ(reference.structure.get("trials"), fitted.structure.get("trials")):
        raise _different_rows(reference, fitted, "their numbers of trials differ")


def _same_rows(first: Any, second: Any) -> bool:
    """Compare positions, as symdiv has them, with positions, and pandas' labels with labels.

    Where that cannot tell, the outcomes decide.
    """
    if first is None or second is None or len(first) != len(second):
        return True
    labelled = [isinstance(rows, pd.Index) for rows in (first, second)]
    if any(labelled):
        return not all(labelled) or first.equals(second)
    # A fit that skipped no row may have been given the data without those that the other dropped.
    return min(first.max(), second.max()) == len(first) - 1 or np.array_equal(first, second)


def _rounded(density: Model, mass: Model, workers: int | None) -> Model:
    """Turn a density into masses on the whole numbers that the other model allows."""
    note = "Its density is integrated over the cell around each count"
    if hasattr(density.fit, "rounded"):
        fit = density.fit.rounded(workers=workers)
        if not fit.converged:
            raise ValueError(f"{density.name} did not converge once its outcomes were rounded")
        notes = (f"{note}, and refitted.", *fit.flags)
        return replace(Model.of(fit), name=density.name, notes=notes)
    if density.laws is None or (density.outcomes % 1).any():
        raise ValueError(
            f"{mass.name} gives probabilities and {density.name} a density, whose ratio depends on"
            " the outcome's units, and this density cannot be integrated over rounding cells"
        )
    notes = (f"{note}.", *density.notes)
    model = replace(density, discrete=True, support=_support(mass), notes=notes)
    return replace(model, pointwise=model.loglik_of(model.outcomes))


def _support(model: Model) -> tuple[Any, Any]:
    if model.structure.get("family") == "binomial":
        return 0, model.structure.get("trials", 1)
    return (0, np.inf) if model.laws is None or model.structure else model.laws.support()


def _pooled(fine: Model, coarse: Model) -> Model:
    """Merge one model's units into the other's larger ones."""
    pooling = np.empty(len(fine.weights), np.intp)
    pooling[fine.units] = coarse.units
    if _differ(pooling[fine.units], coarse.units):
        raise ValueError(
            f"{fine.name} and {coarse.name} group the rows in ways that cross, so they have no"
            " independent units in common"
        )
    if _differ(fine.weights, coarse.weights[pooling]):
        raise _different_rows(fine, coarse, "their weights differ")
    model = replace(fine, pooling=pooling, units=coarse.units, weights=coarse.weights)
    notes = (f"Its units are merged into the groups of {coarse.name}.", *fine.notes)
    return replace(model, pointwise=model.pool(fine.pointwise), notes=notes)
