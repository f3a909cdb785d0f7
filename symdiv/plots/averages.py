"""Plots of averaged models. A large average is thinned first, so that they are quick to draw."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from symdiv.models.columns import as_frame
from symdiv.plots.style import GREY, INK, colour, finish, get_axes
from symdiv.selection import ModelAverage, Ranking

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_TIMES = 100  # of each kind: evenly spaced in time, and in events
_MIXED = 200  # models, whose mean curve is as smooth as that of all
_PAIRED = 300  # models, whose 44,850 pairs are enough for a histogram


def _as_average(result: Ranking | ModelAverage) -> ModelAverage:
    return result if isinstance(result, ModelAverage) else result.average()


def pairwise_divergences(result: Ranking | ModelAverage, *, ax: Axes | None = None) -> Axes:
    """Draw a histogram of the divergences between pairs of models, with JS and its two bounds.

    This is Figure 4 of *Probability Link Models with Symmetric Information Divergence*. JS and B
    are Kullback-Leibler divergences, so they are left out at other orders.
    """
    average = _as_average(result)
    ranking = average.ranking
    if len(average) < 2:
        raise ValueError("there is nothing to draw: pairs need two models")
    matrix = average.thinned(_PAIRED, by_weight=False).pairwise().to_numpy()
    one_way = "information_reverse" not in ranking.head(1)
    pairs = matrix[
        np.tri(len(matrix), k=-1, dtype=bool) if one_way else ~np.eye(len(matrix), dtype=bool)
    ]
    finite, ax = pairs[np.isfinite(pairs)], get_axes(ax)
    ax.hist(finite, int(np.clip(np.sqrt(len(finite)), 5, 60)), color=GREY, alpha=0.6)
    if ranking.order == 1:
        figures = average.thinned(models=100_000).divergences()
        figures["H(w)"] = average.entropy
        names = "Jensen-Shannon", "Bound B", "Bound H(w)"
        for number, (name, value) in enumerate(
            zip(names, figures[["JS", "B", "H(w)"]], strict=True)
        ):
            near = value <= 1.5 * finite.max(initial=0)  # or else it would squeeze the histogram
            label = f"{name} = {value:.3g}{'' if near else ', off the scale'}"
            dashes = "--" if number else "-"
            ax.axvline(value if near else np.nan, label=label, color=colour(number), ls=dashes)
    ax.set_xlim(left=0)
    sample = "" if len(matrix) == len(average) else f"{len(matrix):,} of "
    title = (
        f"{len(pairs):,} {'' if one_way else 'ordered '}pairs of {sample}{len(average):,} models"
    )
    title += f" ({len(pairs) - len(finite):,} infinite)" * (len(finite) < len(pairs))
    return finish(ax, "Divergence between two models (nats)", "Pairs", title, "upper right")


def survival_curves(
    result: Ranking | ModelAverage, at: object = None, *, top: int = 50, ax: Axes | None = None
) -> Axes:
    """Draw the averaged survival curve, and those of the `top` models, against Kaplan-Meier's.

    Each is the mean over the subjects in `at`, a point or a data frame. By default those are the
    study's own, whose mean curves should follow Kaplan-Meier's.
    """
    average = _as_average(result)
    at, observed = None if at is None else as_frame(at), average.kaplan_meier()
    times = observed.index
    by_time = times.searchsorted(np.linspace(times[0], times[-1], _TIMES), "right") - 1
    times = times[np.union1d(by_time, np.linspace(0, len(times) - 1, _TIMES).astype(int))]
    times = times.insert(0, min(0.0, np.nextafter(times[0], -np.inf))).unique()
    mixed = average.thinned(_MIXED).survival(at, times).mean(axis=1)
    models = average.thinned(models=len(average)).model_survival(at, times, top=top)

    ax, count = get_axes(ax), models.shape[1]
    lines = ax.step(times, models, where="post", color=colour(5), linewidth=0.7, alpha=0.5)
    lines[0].set_label("Each model" if count == len(average) else f"The {count} heaviest models")
    ax.step(times, mixed, where="post", color=colour(1), linewidth=2.5, label="Average")
    curve = np.r_[times[0], observed.index], np.r_[1, observed]
    ax.step(*curve, where="post", color=INK, linewidth=1, label=f"{observed.name}, all subjects")
    ax.set(xlim=(times[0], None), ylim=(0, 1.02))
    who = "the study's subjects" if at is None else "one subject" if len(at) == 1 else "a group"
    return finish(ax, "Time", "Survival", f"{len(average):,} models, for {who}")
