"""Plots of a ranking's subsets. Past a few dozen, they stop labelling each one."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from symdiv.models.errors import check_choice
from symdiv.models.parallel import check_count
from symdiv.plots.style import GREY, INK, colour, finish, get_axes, label_rows, literal
from symdiv.selection import ModelAverage, Ranking, RankingBootstrap

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

_LABELLED = 40
_TERMS = 22  # the most that get a row of marks
_DRAWN = 5000  # more subsets than this are thinned evenly, which a figure cannot show anyway
_INFORMATION = "Information (nats)"
_WEIGHTINGS = {"information": "Information", "reverse": "Reverse", "aic": "AIC", "bic": "BIC"}


def ranked_information(result: Ranking | ModelAverage, *, ax: Axes | None = None) -> Axes:
    """Draw each subset's information against its rank, and that of the averaged coefficients.

    This is Figure 3 of *Probability Link Models with Symmetric Information Divergence*. Up to 40
    subsets are bars, and more are points. Marks below them show which terms each subset holds.
    """
    ranking = result.ranking if isinstance(result, ModelAverage) else result
    table = _drawable(ranking)
    if isinstance(result, Ranking):
        with suppress(ValueError):  # a ranking that has no average is drawn without its line
            result = ranking.average()
    ax, ranks, sizes = get_axes(ax), table.index + 1, table["size"].to_numpy()
    colours, ticks = _size_colours(sizes)
    if len(ranking) <= _LABELLED:
        ax.bar(ranks, table["information"], color=colours.to_rgba(sizes))
    else:
        options = {"cmap": colours.cmap, "norm": colours.norm, "linewidths": 0}
        ax.scatter(ranks, table["information"], 10, sizes, **options)
        ax.set_ylim(bottom=0)
    if len(ranking.terms) - len(ranking.forced) <= _TERMS:
        _mark_terms(ax, ranking, table)
    ax.figure.colorbar(colours, ax=ax, ticks=ticks, label="Terms in the subset", aspect=35)
    if isinstance(result, ModelAverage):
        ax.axhline(result.information, color=INK, linestyle=":", label="Averaged coefficients")
    return finish(ax, "Rank", _INFORMATION, _title(ranking), "upper right")


def _mark_terms(ax: Axes, ranking: Ranking, table: pd.DataFrame) -> None:
    """Below the bars, give each term a row of marks for the subsets that hold it."""
    terms = [term for term in ranking.terms if term not in ranking.forced]
    top = table["information"].max() or 1
    levels = -top * min(0.08, 1.5 / max(len(terms), 1)) * np.arange(1, len(terms) + 1)
    dense = {"marker": "|", "markersize": 6, "mew": 0.5, "alpha": min(1, 600 / len(table))}
    style: Any = {"marker": "o", "markersize": 4} if len(ranking) <= _LABELLED else dense
    for term, level in zip(terms, levels, strict=True):
        holders = table.index[[term in subset for subset in table["terms"]]] + 1
        ax.axhline(level, color=GREY, linewidth=0.3, zorder=0)
        ax.plot(holders, np.full(len(holders), level), linestyle="", color=INK, **style)
    ticks = [tick for tick in ax.get_yticks() if 0 <= tick <= 1.05 * top]
    ax.set_yticks(ticks, [f"{tick:g}" for tick in ticks])
    ax.set_yticks(levels, [literal(term, 24) for term in terms], minor=True, fontsize="small")
    ax.yaxis.remove_overlapping_locs = False
    ax.locator_params("x", integer=True)
    ax.margins(x=0.01)
    ax.set_ylim(levels.min(initial=0) - top / 20, 1.12 * top)


def information_by_size(ranking: Ranking, *, ax: Axes | None = None) -> Axes:
    """Draw information against size, with the best of each size and the choices of AIC and BIC."""
    table, ax = _drawable(ranking), get_axes(ax)
    jitter = (np.arange(len(table)) * 0.618034 % 1 - 0.5) * 0.4 * (len(table) > _LABELLED)
    ax.plot(table["size"] + jitter, table["information"], ".", color=GREY, alpha=0.5, markersize=4)
    best = ranking.best_by_size()
    ax.plot(best["size"], best["information"], "o-", color=colour(0), label="Best of each size")
    for name, marker, number in (("aic", "s", 1), ("bic", "D", 2)):
        rows = ranking.best_by_size(name).dropna(subset=f"{name}_weight").nsmallest(1, name)
        style: Any = {"color": colour(number), "fillstyle": "none", "markersize": 11, "mew": 1.5}
        if len(rows):
            ax.plot(
                rows["size"], rows["information"], marker, label=f"Best {name.upper()}", **style
            )
    ax.locator_params("x", integer=True)
    ax.set_ylim(bottom=0)
    return finish(ax, "Terms in the subset", _INFORMATION, _title(ranking), "lower right")


def directions(ranking: Ranking, *, ax: Axes | None = None) -> Axes:
    """Draw how far each subset moves when it is ranked by K(f_0 : f_θ), not by K(f_θ : f_0)."""
    table, ax = ranking.thinned_table(_DRAWN).dropna(subset="rank"), get_axes(ax)
    if table.empty:
        raise ValueError("there is nothing to draw: no subset could be fitted")
    ranks = table["rank"].to_numpy(float)
    moves = ranks - table.get("rank_reverse", table["rank"]).to_numpy(float)
    ax.axhline(0, color=GREY, linewidth=1)
    size = 6 if len(table) <= _LABELLED else 2.5
    for number, shown in enumerate((moves == 0, moves != 0)):
        ax.plot(ranks[shown], moves[shown], "o", color=colour(number), markersize=size)
    ax.locator_params(integer=True)
    ax.set_ylim(np.array([-1.1, 1.1]) * abs(moves).max(initial=1))
    title = f"{_title(ranking)}: {np.mean(moves != 0):.0%} move"
    return finish(
        ax, r"Rank by $K(f_\theta : f_0)$", r"Places gained by $K(f_0 : f_\theta)$", title
    )


def inclusion(ranking: Ranking, *, top: int = 25, ax: Axes | None = None) -> Axes:
    """Draw the inclusion probabilities of the `top` terms under each weighting."""
    table = ranking.inclusion.dropna(axis=1)
    if not table.shape[1]:
        raise ValueError("there is nothing to draw: no subset has a weight")
    table = table.loc[table.mean(axis=1).nlargest(check_count("top", top)).index]
    ax, rows = get_axes(ax), np.arange(len(table))
    for number, (name, marker) in enumerate(zip(_WEIGHTINGS, "oxsD", strict=True)):
        if name in table:
            style: Any = {"color": colour((0, 3, 1, 2)[number]), "fillstyle": "none", "mew": 1.5}
            ax.plot(table[name], rows, marker, label=_WEIGHTINGS[name], **style)
    label_rows(ax, table.index)
    ax.set_xlim(-0.03, 1.03)
    return finish(ax, "Weight of the subsets that hold the term", "", _title(ranking), "upper left")


def bootstrap_intervals(
    result: RankingBootstrap, *, of: str = "information", top: int = 20, ax: Axes | None = None
) -> Axes:
    """Draw the intervals of the `top` subsets' "information" or "rank"."""
    check_choice("quantity", of, ("information", "rank"))
    table = result.table.dropna(subset="rank").head(check_count("top", top))
    ax, rows = get_axes(ax), np.arange(len(table))
    low, value, high = (
        table[of + end].to_numpy(float, na_value=np.nan) for end in ("_low", "", "_high")
    )
    ax.hlines(rows, low, high, color=colour(0))
    ax.plot(value, rows, "o", color=colour(0), markersize=4)
    label_rows(ax, table["terms"].map(" + ".join))
    title = f"{100 * result.level:g}% bootstrap intervals"
    return finish(ax, _INFORMATION if of == "information" else "Rank", "", title)


def _drawable(ranking: Ranking) -> pd.DataFrame:
    table = ranking.thinned_table(_DRAWN)
    table = table[np.isfinite(table["information"])]
    if table.empty:
        raise ValueError("there is nothing to draw: no subset has a finite information")
    return table


def _size_colours(sizes: Any) -> tuple[Any, Any]:
    from matplotlib import cm, colormaps, colors

    levels = np.arange(sizes.min(), sizes.max() + 1)
    palette = colors.ListedColormap(colormaps["viridis"](np.linspace(0.9, 0.15, len(levels))))
    scale = colors.Normalize(levels[0] - 0.5, levels[-1] + 0.5)
    return cm.ScalarMappable(scale, palette), levels[:: 1 + len(levels) // 12]


def _title(ranking: Ranking) -> str:
    return f"{len(ranking):,} subsets, {literal(ranking.link.title)} link"
