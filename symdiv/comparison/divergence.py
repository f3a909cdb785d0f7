"""The divergence between two fitted models, summed over their units."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from symdiv.comparison.grids import count_range
from symdiv.comparison.model import Model
from symdiv.divergence.pairs import kl
from symdiv.models.fitted import Array

_MOST_TERMS = 1_000_000  # in a sum over every outcome of every unit
_BLOCK = 50_000  # the outcomes in memory at once
_DRAWN_OUTCOMES = 200_000


class Divergence(NamedTuple):
    """A value, how it was found, and its Monte Carlo standard error."""

    value: float = math.nan
    method: str = ""
    se: float = math.nan
    by_row: Any = None  #: where the rows have laws of their own


def divergence(
    reference: Model,
    fitted: Model,
    rng: np.random.Generator,
    draws: int | None = None,
    effort: float = 1,
) -> Divergence:
    """Return the sum over units of K(reference : fitted), exactly if that is feasible.

    `effort` scales the longest sum that counts as feasible, and the default number of draws.
    """
    pair = reference, fitted
    if any(model.laws is None and model.fit is None for model in pair):
        return Divergence()
    if hasattr(reference.fit, "unit_kl"):
        values = reference.fit.unit_kl(fitted.fit)
        return Divergence(float(_total(values, reference.fit.weights)), "summation", 0.0)
    if all(model.laws is not None and model.support is None for model in pair):
        values, methods, _ = kl(reference.laws, fitted.laws, full_output=True)
        method = str(methods[np.argmax(methods != "closed form")])
        return Divergence(float(_total(values, reference.row_weights)), method, 0.0, values)
    if (values := _enumerate(reference, fitted, _MOST_TERMS * effort**2)) is not None:
        return Divergence(float(_total(values, reference.weights)), "summation", 0.0)
    # A large sample averages over its own units, so it needs few draws.
    draws = draws or max(round(effort * _DRAWN_OUTCOMES / len(reference.outcomes)), 2)
    return _monte_carlo(reference, fitted, rng, draws)


def total_kl(first: Any, second: Any, weights: Array) -> Array:
    """Return the weighted sum of the laws' divergences over the last axis."""
    return _total(kl(first, second), weights)


def _total(values: Array, weights: Array) -> Array:
    return np.asarray((weights * np.where(weights > 0, values, 0)).sum(axis=-1))


def _enumerate(reference: Model, fitted: Model, most: float) -> Array | None:
    """Sum over every combination of a unit's outcomes, unless there are too many."""
    units = reference.units
    if reference.laws is not None and reference.discrete:
        low, high = count_range(reference.laws)
        if reference.support is not None:
            low, high = np.clip(low, *reference.support), np.clip(high, *reference.support)
    elif reference.structure.get("family") == "binomial":
        low, high = np.zeros(1), reference.structure.get("trials", 1)
    else:
        return None
    sizes = np.broadcast_to(high - low + 1, len(units))
    if not np.bincount(units, np.log(sizes)).max() <= math.log(most / len(units)):
        return None
    # Combination k is k written with the unit's rows as digits, each in its own base.
    products = pd.Series(sizes).groupby(units)
    combinations, strides = products.prod().to_numpy(), products.cumprod().to_numpy() / sizes
    values = np.zeros(len(combinations))
    numbers = np.arange(combinations.max())[:, None]
    for block in np.array_split(numbers, math.ceil(len(numbers) * len(units) / _BLOCK)):
        outcomes = low + block // strides % sizes
        first, second = reference.loglik_of(outcomes), fitted.loglik_of(outcomes)
        counted = (block < combinations) & (np.exp(first) > 0)
        with np.errstate(invalid="ignore"):
            values += np.sum(np.exp(first) * (first - second), axis=0, where=counted)
    return np.maximum(values, 0)


def _monte_carlo(
    reference: Model, fitted: Model, rng: np.random.Generator, draws: int
) -> Divergence:
    """Average (r log(r/f) - r + f) / (r + f) over draws from each model, and add the two.

    That is never negative and vanishes to second order as f nears r, so for close models it has
    far less variance than the mean of log(r/f) has.
    """
    block = max(_BLOCK // len(reference.outcomes), 1)
    sums, squares = np.zeros((2, 2, len(reference.weights)))
    for start in range(0, draws, block):
        for side, source in enumerate((reference, fitted)):
            outcomes = source.simulate(min(block, draws - start), rng)
            with np.errstate(invalid="ignore"):
                ratios = reference.loglik_of(outcomes) - fitted.loglik_of(outcomes)
            ratios = np.where(reference.weights > 0, np.maximum(ratios, -1e3), 0)
            terms = np.maximum(expit(ratios) * ratios - np.tanh(ratios / 2), 0)
            sums[side] += terms.sum(axis=0)
            squares[side] += (terms**2).sum(axis=0)
    if np.isinf(sums).any():
        return Divergence(math.inf, "Monte Carlo", 0.0)
    variances = np.maximum(squares - sums**2 / draws, 0).sum(axis=0) / (draws - 1)
    se = math.sqrt(reference.weights**2 @ variances / draws)
    return Divergence(float(sums.sum(axis=0) @ reference.weights / draws), "Monte Carlo", se)
