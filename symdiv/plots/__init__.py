"""Plots of results, drawn with matplotlib.

Each function draws on the axes `ax`, or on a new figure, and returns the axes.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "averages": ("pairwise_divergences", "survival_curves"),
    "comparisons": ("contributions", "counts", "trajectories"),
    "fits": ("calibration", "predicted_curves"),
    "links": ("link_density", "link_divergence", "step_density"),
    "planning": ("chances", "sample_sizes"),
    "rankings": (
        "bootstrap_intervals",
        "directions",
        "inclusion",
        "information_by_size",
        "ranked_information",
    ),
    "screens": ("volcano",),
}

__all__ = sorted(name for names in _HOMES.values() for name in names)


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"symdiv.plots.{home}"), name)
    raise AttributeError(f"module 'symdiv.plots' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
