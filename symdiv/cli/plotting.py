"""The ``--plot FILE`` option."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FORMATS = (".png", ".svg", ".pdf")


def add_plot_option(parser: argparse.ArgumentParser, what: str) -> None:
    """Add ``--plot``, which is checked before any work is done. `what` completes "draw ..."."""
    description = f"draw {what} in FILE ({', '.join(_FORMATS)})"
    parser.add_argument("--plot", type=_plot_file, metavar="FILE", help=description)


def _plot_file(text: str) -> Path:
    path = Path(text)
    if path.suffix.lower() not in _FORMATS:
        raise argparse.ArgumentTypeError(f"the name must end in one of {', '.join(_FORMATS)}")
    if not path.parent.is_dir():
        raise argparse.ArgumentTypeError(f"there is no folder {path.parent}")
    return path


def save_plot(path: Path, panels: Sequence[Callable[..., Axes]]) -> None:
    """Call each panel as ``panel(ax=...)``, two to a row, and write the figure."""
    from symdiv.plots.style import new_figure

    figure = new_figure((len(panels) + 1) // 2, min(len(panels), 2))
    axes = figure.axes
    for panel, ax in zip(panels, axes, strict=False):
        panel(ax=ax)
    for ax in axes[len(panels) :]:
        ax.remove()
    figure.savefig(path, dpi=150)
