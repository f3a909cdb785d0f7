"""Resample the units, refit both models, and find their divergence again."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from symdiv.comparison.batches import batch_size, in_batches
from symdiv.comparison.divergence import divergence, total_kl
from symdiv.comparison.model import Model
from symdiv.comparison.nesting import row_features
from symdiv.models.fitted import Array
from symdiv.models.parallel import replicate

#: The share of the usual Monte Carlo work that each resample gets.
_EFFORT = 0.02
#: With more than twice as many distinct rows, this many show how a refit changes the divergence.
_PROBES = 1000


def bootstrap(
    reference: Model, fitted: Model, by_row: Array, count: int, seed: Any, workers: int | None
) -> Array:
    """Return the divergence for each of `count` resamples, with NaN where a refit fails."""
    pair = reference, fitted
    if not count or reference.weights.sum() < 2 or any(model.fit is None for model in pair):
        return np.empty(0)
    if all(_has_batches(model) for model in pair):
        rows, weights = _distinct_rows(reference, fitted)
        first, second = (model.fit.refit(weights=weights, rows=rows) for model in pair)
        many = len(by_row) > 1 and len(rows) > 2 * _PROBES and by_row[rows].any()
        task = partial(_refit_batch, first, second, by_row[rows] if many else None)
        size = batch_size(len(rows)) if reference.discrete else 1
        return in_batches(task, count, size, seed, workers)
    one = partial(_refit, reference, fitted)
    return np.array(replicate(one, count, seed=seed, workers=workers, unit="resample"))


def _has_batches(model: Model) -> bool:
    plain = model.laws is not None and model.support is None and model.pooling is None
    return plain and hasattr(model.fit, "refit_laws")


def _distinct_rows(reference: Model, fitted: Model) -> tuple[Any, Any]:
    """Return one row of each kind, and the kinds' weights, so that repeats cost nothing."""
    columns = [*row_features(reference.structure), *row_features(fitted.structure)]
    table = pd.DataFrame(dict(enumerate([*columns, reference.outcomes])))
    observed = np.flatnonzero(reference.weights)
    kinds = table.iloc[observed].groupby(list(table)).ngroup().to_numpy()
    firsts = np.unique(kinds, return_index=True)[1]
    return observed[firsts], np.bincount(kinds, reference.weights[observed])


def _resample(weights: Array, rng: np.random.Generator, size: int | None = None) -> Array:
    total = weights.sum()
    draws = round(total)
    return rng.multinomial(draws, weights / total, size) * (total / draws)


def _refit_batch(
    reference: Any, fitted: Any, by_row: Array | None, size: int, rng: np.random.Generator
) -> Array:
    weights = _resample(reference.weights, rng, size)
    (first, first_ok), (second, second_ok) = (f.refit_laws(weights) for f in (reference, fitted))
    if by_row is None:
        totals = total_kl(first, second, weights)
    else:
        # A ratio estimate: the resample's total at the original fits, times the factor by which
        # the refits change it on rows that are drawn with a leaning to those that count most.
        sizes = by_row + np.average(by_row, weights=reference.weights)
        chances = sizes * reference.weights
        rows = rng.choice(len(sizes), _PROBES, p=chances / chances.sum())
        first, second = (each[:, rows] if each.shape[1] > 1 else each for each in (first, second))
        changed = total_kl(first, second, 1 / sizes[rows])
        totals = weights @ by_row * changed / np.sum(by_row[rows] / sizes[rows])
    return np.where(first_ok & second_ok, totals, np.nan)


def _refit(reference: Model, fitted: Model, rng: np.random.Generator) -> float:
    weights = _resample(reference.weights, rng)
    first = reference.refit(weights)
    second = first and fitted.refit(weights)
    if first is None or second is None:
        return math.nan
    return divergence(first, second, rng, effort=_EFFORT).value
