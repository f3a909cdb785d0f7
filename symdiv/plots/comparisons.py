"""Plots that show where two models differ."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from symdiv.comparison.model import Model
from symdiv.comparison.sources import as_model
from symdiv.models.fitted import Array
from symdiv.plots.style import GREY, INK, colour, finish, get_axes, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from symdiv.comparison import Comparison

_BINS = 40
_ROWS = 2000  # of a larger sample, as many evenly spaced rows give the expected frequencies
_MARKERS = "os^Dv<"


def counts(*fits: Any, names: Sequence[str] | None = None, ax: Axes | None = None) -> Axes:
    """Plot how often each outcome was observed, and how often each fit expects it.

    The scale is a square root, on which sampling error is about the same in every bar. The first
    and last bars take the tails. Continuous outcomes, and wide ranges of counts, are binned.

    Parameters
    ----------
    *fits
        Fits from symdiv or statsmodels to the same outcomes.
    names : sequence of str, optional
        Their labels.
    """
    models = [as_model(fit) for fit in fits]
    if not models or any(m.laws is None and not hasattr(m.fit, "simulate") for m in models):
        raise ValueError("give at least one fit, each with a law for its outcomes")
    first, *others = map(_frequencies, models)
    if any(each.shape != first.shape or not np.allclose(each, first, 1e-9, 0) for each in others):
        raise ValueError("the models were not fitted to the same outcomes")
    y, weights = models[0].outcomes, models[0].row_weights
    whole = any(model.discrete for model in models)
    edges = _edges(y, weights, whole)
    centres, cuts, width = (edges[:-1] + edges[1:]) / 2, edges[1:-1], edges[1] - edges[0]

    ax = get_axes(ax)
    ax.bar(centres, _tally(y, weights, cuts), 0.85 * width, color="#d9d9d9", label="observed")
    labels = [model.name for model in models] if names is None else names
    for number, (model, label) in enumerate(zip(models, labels, strict=True)):
        style: dict[str, Any] = {
            "color": colour(number),
            "marker": _MARKERS[number % len(_MARKERS)],
            "ms": 4,
        }
        ax.plot(centres, _expected(model, cuts), lw=1, label=literal(label), **style)
    ax.set_yscale("function", functions=(lambda v: np.sqrt(np.maximum(v, 0)), np.square))
    ax.set_ylim(0)
    top = ax.get_ylim()[1]
    ticks = np.outer(10 ** (np.floor(np.log10(top)) - np.arange(4)), [1, 3]).ravel()
    ax.set_yticks([0, *ticks[(top / 400 < ticks) & (ticks < top)]])
    ax.locator_params(axis="x", integer=whole)
    title = "Observed and fitted counts"
    return finish(ax, "outcome", "frequency (square-root scale)", title, "upper right")


def _frequencies(model: Model) -> Array:
    """Return the outcomes that were observed, and how often, however the rows were written out."""
    observed = model.row_weights > 0
    outcomes, kinds = np.unique(model.outcomes[observed], return_inverse=True)
    return np.array([outcomes, np.bincount(kinds, model.row_weights[observed])])


def _edges(y: Array, weights: Array, whole: bool) -> Array:
    """Return equal bins, which leave out the far tails if those would take most of the room."""
    low, bulk, high = np.quantile(y, [0.005, 0.9, 0.995], weights=weights, method="inverted_cdf")
    least, most = y[weights > 0].min(), y[weights > 0].max()
    if whole and bulk < least + _BINS:  # a bar for each count, so that the zeros show
        return np.arange(least, min(most + 1, least + _BINS) + 1) - 0.5
    if most - least < 1.5 * (high - low) or low == high:
        low, high = least, most
    if not whole:
        return np.linspace(low, high, _BINS + 1)
    width = np.ceil((high - low + 1) / _BINS)
    return np.arange(low, high + width + 1, width) - 0.5


def _tally(outcomes: Array, weights: Array, cuts: Array) -> Any:
    outcomes, weights = np.broadcast_arrays(outcomes, weights)
    return np.bincount(np.searchsorted(cuts, outcomes.ravel()), weights.ravel(), len(cuts) + 1)


def _expected(model: Model, cuts: Array) -> Array:
    weights = model.row_weights
    if model.laws is None:
        size = max(200_000 // len(weights), 1)
        return _tally(model.simulate(size, np.random.default_rng(0)), weights / size, cuts)
    laws, total = model.laws, weights.sum()
    if laws.shape[0] == 1:
        weights = np.ones(1)
    elif laws.shape[0] > _ROWS:  # a systematic sample in the order of the means
        order = np.argsort(laws.mean(), kind="stable")
        places = np.searchsorted(
            np.cumsum(weights[order]), (np.arange(_ROWS) + 0.5) * total / _ROWS
        )
        laws, weights = laws[order[places]], np.ones(_ROWS)
    above = laws.sf(np.floor(cuts[:, None]) if laws.discrete else cuts[:, None]) @ weights
    return -total * np.diff(above / weights.sum(), prepend=1, append=0)


def contributions(comparison: Comparison, ax: Axes | None = None) -> Axes:
    """Plot each unit's log-likelihood ratio, in rising order.

    A unit is as wide as its weight, so the net area is `log_ratio`. The plot shows whether a
    verdict rests on the bulk of the sample or on a few units.
    """
    values, weights = comparison.contributions, comparison.weights
    if not np.isfinite(values).all():
        raise ValueError("a unit is impossible under one model, so its contribution is infinite")
    order = np.argsort(values[weights > 0])
    values, ends = values[weights > 0][order], np.cumsum(weights[weights > 0][order])
    # Keep both extremes whole, and thin the middle to what can be seen.
    count = len(values)
    kept = np.unique(
        np.r_[:200, 0 : count : count // 2000 + 1, count - 200 : count].clip(0, count - 1)
    )
    values, edges = values[kept], np.append(0, ends[kept])

    ax = get_axes(ax)
    centres = (edges[:-1] + edges[1:]) / 2
    for number, (name, sign) in enumerate(zip(comparison.names, (1, -1), strict=True)):
        side = sign * values > 0
        share = weights @ (sign * comparison.contributions > 0) / comparison.nobs
        label = f"{literal(name)} fits better ({share:.0%} of units)"
        ax.stairs(values * side, edges, fill=True, color=colour(number), alpha=0.5, label=label)
        ax.plot(centres[side], values[side], ".", color=colour(number), ms=4)
    ax.axhline(0, color=GREY, lw=0.8)
    ax.use_sticky_edges = False
    title = f"Contributions to a log-likelihood ratio of {comparison.log_ratio:.4g}"
    xlabel = "units, in order of their contribution"
    return finish(ax, xlabel, "log-likelihood ratio of one unit", title, "upper left")


def trajectories(fit: Any, ax: Axes | None = None) -> Axes:
    """Plot each class's fitted mean over time, with the observed means as points.

    Both are averages over the subjects, weighted by their posterior chances of the class.
    """
    if not hasattr(fit, "trajectories"):
        raise ValueError(f"give a result of fit_trajectories, not a {type(fit).__name__}")
    ax = get_axes(ax)
    for number, (name, rows) in enumerate(fit.trajectories().groupby("class")):
        label = f"class {name} ({fit.shares[name]:.0%})"
        ax.plot(rows["time"], rows["fitted"], color=colour(number), label=label)
        ax.plot(rows["time"], rows["observed"], "o", color=colour(number), mfc="none", ms=5)
    ax.plot([], [], "o", color=INK, mfc="none", ms=5, label="observed")
    if len(fit.times) <= 10:
        ax.set_xticks(fit.times)
    title = f"Class trajectories, {fit.structure()['name']}"
    return finish(ax, literal(fit.time), literal(fit.outcome), title)
