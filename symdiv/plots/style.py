"""What all plots share: their axes, colours and labels. Nothing here changes rcParams."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING

from symdiv.extras import require

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

#: Okabe and Ito's colours, which readers with colour blindness can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
#: For observed data, and for guide lines and what is only background.
INK, GREY = "#222222", "#999999"
#: The size of one panel, in inches.
PANEL = (6.4, 4.4)


def colour(number: int) -> str:
    """Return the colour of a series."""
    return COLOURS[number % len(COLOURS)]


def new_figure(rows: int = 1, columns: int = 1) -> Figure:
    """Return a figure with a grid of axes, which needs no display and is unknown to pyplot."""
    size = (PANEL[0] * columns, PANEL[1] * rows)
    figure = require("matplotlib.figure", "plots").Figure(size, layout="constrained")
    for ax in figure.subplots(rows, columns, squeeze=False, gridspec_kw={"wspace": 0.08}).flat:
        _open_frame(ax)
    return figure


def get_axes(ax: Axes | None) -> Axes:
    """Return `ax`, or the axes of a new pyplot figure."""
    if ax is None:
        pyplot = require("matplotlib.pyplot", "plots")
        ax = pyplot.subplots(figsize=PANEL, layout="constrained")[1]
        _open_frame(ax)
    return ax


def _open_frame(ax: Axes) -> None:
    ax.spines[["top", "right"]].set_visible(False)


def literal(text: object, width: int = 60) -> str:
    """Return a user's text as a label: cut to `width`, and never read as mathematics."""
    label = " ".join(str(text).split())
    label = label if len(label) <= width else f"{label[: width - 1]}…"
    # A legend leaves out labels that start with an underscore.
    return " " * label.startswith("_") + label.replace("$", r"\$")


def label_rows(ax: Axes, names: Collection[object]) -> None:
    """Name the rows 0, 1, ... of a dot chart, from the top down."""
    ax.set_yticks(
        range(len(names)),
        [literal(name) for name in names],
        fontsize="x-small" if len(names) > 12 else "small",
    )
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.grid(axis="y", linewidth=0.3)


def finish(ax: Axes, xlabel: str, ylabel: str, title: str = "", legend: str = "best") -> Axes:
    """Label the axes, add a legend at `legend` if anything has a label, and return the axes."""
    ax.set(xlabel=xlabel, ylabel=ylabel)
    if title:
        ax.set_title(title, loc="left", fontsize="medium")
    if ax.get_legend_handles_labels()[0]:
        ax.legend(loc=legend, frameon=False, fontsize="small")
    return ax
