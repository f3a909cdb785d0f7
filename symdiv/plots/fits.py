"""Plots of one survival fit."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from symdiv.models import SurvivalFit
from symdiv.plots.style import COLOURS, GREY, colour, finish, get_axes, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_CURVES = 100


def predicted_curves(
    fit: SurvivalFit,
    data: Any,
    *,
    labels: Sequence[str] | None = None,
    ax: Axes | None = None,
    **options: Any,
) -> Axes:
    """Draw the survival curves of up to 100 rows. Up to six get confidence bands and `labels`.

    `data` and the `options` are those of `SurvivalFit.predict_survival`.
    """
    rows = fit.predict(data, strata=options.get("strata"), offset=options.get("offset")).index
    if not 0 < len(rows) <= _MOST_CURVES:
        raise ValueError(f"there are {len(rows)} rows to draw; choose from 1 to {_MOST_CURVES}")
    few, level = len(rows) <= len(COLOURS), options.pop("level", 0.95)
    level = level if few else None
    table, ax = fit.predict_survival(data, level=level, **options), get_axes(ax)
    size = len(table) // len(rows)
    for k, label in zip(range(len(rows)), labels or [f"row {row}" for row in rows], strict=True):
        curve = table.iloc[k * size : (k + 1) * size]
        style = {"color": colour(k), "label": literal(label)} if few else {"color": GREY, "lw": 0.7}
        ax.step(curve["time"], curve["survival"], where="post", **style)
        if level is not None:
            band = curve["time"], curve["low"], curve["high"]
            ax.fill_between(*band, step="post", color=colour(k), alpha=0.18, linewidth=0)
    ax.set_ylim(0, 1.02)
    title = f"{fit.link.title[0].upper()}{fit.link.title[1:]} model"
    title += "" if level is None else f", with {100 * level:g}% pointwise bands"
    given = "" if options.get("given") is None else f", given survival to {options['given']:g}"
    return finish(ax, "Time", f"Survival{given}", title)


def calibration(fit: SurvivalFit, groups: int = 3, *, ax: Axes | None = None) -> Axes:
    """Draw the fitted and the observed curve of each risk group. See `SurvivalFit.calibration`."""
    table, ax = fit.calibration(groups), get_axes(ax)
    for k, ((group, rows), curve) in enumerate(table.groupby(["group", "rows"])):
        label = f"Risk group {group} ({rows:,} rows)"
        ax.step(curve["time"], curve["fitted"], where="post", color=colour(k), label=label)
        ax.step(curve["time"], curve["observed"], where="post", color=colour(k), ls=":", lw=1.3)
    ax.set_ylim(0, 1.02)
    title = f"Fitted with the {literal(fit.link.name)} link (solid), and observed (dotted)"
    return finish(ax, "Time", "Survival", title)
