"""The plot of a screen."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from symdiv.plots.style import GREY, colour, finish, get_axes, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from symdiv.selection import Screening


def volcano(
    screening: Screening, *, fdr: float = 0.05, top: int = 8, ax: Axes | None = None
) -> Axes:
    """Draw each feature's p-value against its information, signed as its coefficient is.

    Features that pass at the false discovery rate `fdr` are coloured, and the `top` are named.
    """
    table = screening.table
    table = table[np.isfinite(table["information"]) & table["p"].notna()]
    if table.empty:
        raise ValueError("there is nothing to draw: no feature has a finite information")
    x = (np.sign(table["coef"]) * table["information"]).to_numpy()
    y = -np.log10(np.maximum(table["p"].to_numpy(), np.finfo(float).tiny))
    passed, ax = (table["fdr"] <= fdr).to_numpy(), get_axes(ax)
    label = f"{passed.sum():,} with a false discovery rate up to {fdr:g}"
    ax.plot(x[~passed], y[~passed], ".", color=GREY, markersize=4, rasterized=True)
    ax.plot(x[passed], y[passed], ".", color=colour(1), label=label, rasterized=True)

    reach, height = abs(x).max() or 1, max(y.max(), 1)
    named: list[int] = []
    for k in np.flatnonzero(passed)[:top]:
        if all(abs(y[k] - y[j]) > height / 25 or abs(x[k] - x[j]) > reach / 2 for j in named):
            named.append(k)
            side: dict[str, Any] = {
                "ha": "left" if x[k] > 0 else "right",
                "va": "center",
                "fontsize": "small",
            }
            shift: dict[str, Any] = {
                "xytext": (5 * np.sign(x[k]), 0),
                "textcoords": "offset points",
            }
            ax.annotate(literal(table["feature"].iloc[k], 20), (x[k], y[k]), **side, **shift)
    ax.set(xlim=(-1.4 * reach, 1.4 * reach), ylim=(0, 1.15 * height))
    xlabel = "Information (nats); negative for a feature that delays the event"
    return finish(ax, xlabel, r"$-\log_{10} p$", f"{len(screening):,} features", "upper left")
