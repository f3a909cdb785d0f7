"""The ``--plot FILE`` option."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from symdiv.cli.options import destination
from symdiv.extras import require
from symdiv.files import whole_file

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FORMATS = (".png", ".svg", ".pdf")


def add_plot_option(parser: argparse.ArgumentParser, what: str) -> None:
    """Add ``--plot``, which is checked before any work is done. `what` completes "draw ..."."""
    description = f"draw {what} in FILE ({', '.join(_FORMATS)})"
    parser.add_argument("--plot", type=_plot_file, metavar="FILE", help=description)


def _plot_file(text: str) -> Path:
    if Path(text).suffix.lower() not in _FORMATS:
        raise argparse.ArgumentTypeError(f"the name must end in one of {', '.join(_FORMATS)}")
    try:
        require("matplotlib", "plots")
    except ModuleNotFoundError as error:
        raise argparse.ArgumentTypeError(str(error)) from error
    return destination(text)


def save_plot(path: Path, panels: Sequence[Callable[..., Axes]]) -> None:
    """Call each panel as ``panel(ax=...)``, two to a row, and write the figure."""
    from symdiv.plots.style import new_figure

    figure = new_figure((len(panels) + 1) // 2, min(len(panels), 2))
    axes = figure.axes
    for panel, ax in zip(panels, axes, strict=False):
        panel(ax=ax)
    for ax in axes[len(panels) :]:
        ax.remove()
    with whole_file(path) as draft:
        figure.savefig(draft, dpi=150)
