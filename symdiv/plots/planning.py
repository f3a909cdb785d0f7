"""Sample-size curves."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from symdiv.plots.style import GREY, colour, finish, get_axes, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from symdiv.comparison import SampleSize


def chances(studies: SampleSize | Mapping[Any, SampleSize], ax: Axes | None = None) -> Axes:
    """Plot the simulated chance of passing the threshold against the sample size.

    Bars are two standard errors each way, and a dotted line marks the study's `n`.

    Parameters
    ----------
    studies : SampleSize, or a dictionary of them by label
    """
    labelled = studies if isinstance(studies, Mapping) else {"": studies}
    if not labelled or not all(study.sizes for study in labelled.values()):
        raise ValueError("nothing was simulated; give sample_size some sizes as n=")
    ax = get_axes(ax)
    for number, (label, study) in enumerate(labelled.items()):
        table = study.table.sort_values("n")
        style: dict[str, Any] = {
            "color": colour(number),
            "label": literal(label),
            "marker": "o",
            "ms": 4,
        }
        ax.errorbar(table["n"], table["chance"], 2 * table["se"], **style)
        if table["n"].min() <= study.n <= table["n"].max():
            ax.axvline(study.n, color=colour(number), ls=":", lw=1)
    ax.set(xscale="log", ylim=(-0.02, 1.02))
    _plain_ticks(ax.xaxis)
    ylabel = f"chance that the divergence passes {study.threshold:g}"
    return finish(ax, "sample size", ylabel, _title(study))


def sample_sizes(
    studies: Mapping[float, SampleSize],
    parameter: str = "",
    label: str = "",
    ax: Axes | None = None,
) -> Axes:
    """Plot the sample size that is needed against a parameter of the truth.

    Parameters
    ----------
    studies : dict
        A result of `sample_size` for each value of the parameter.
    parameter : str
        Its name.
    label : str
        The curve's label, for several curves on the same axes.
    """
    if not isinstance(studies, Mapping) or not studies:
        raise ValueError("give a dictionary with a study for each value of the parameter")
    ax, values = get_axes(ax), sorted(studies)
    sizes = np.array([studies[value].n for value in values], float)
    style: dict[str, Any] = {
        "color": colour(len(ax.lines)),
        "label": literal(label),
        "marker": "o",
        "ms": 4,
    }
    ax.plot(values, np.where(np.isfinite(sizes), sizes, np.nan), **style)
    if np.isfinite(sizes).any():
        ax.set_yscale("log")
        _plain_ticks(ax.yaxis)
    ax.grid(axis="y", color=GREY, alpha=0.3)
    study = studies[values[0]]
    ylabel = f"n at which the expected divergence passes {study.threshold:g}"
    return finish(ax, literal(parameter), ylabel, _title(study))


def _title(study: SampleSize) -> str:
    return "{} (the truth) against {}".format(*map(literal, study.rival.names))


def _plain_ticks(axis: Any) -> None:
    """Label a logarithmic axis with whole numbers."""
    from matplotlib.ticker import LogLocator, NullFormatter

    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 1000 * low else (1,)))
    axis.set_major_formatter("{x:,.0f}")
    axis.set_minor_formatter(NullFormatter())
