"""Rank, average and compare probability models by information divergence.

Each name is imported on first use, so evaluating a divergence loads neither SymPy nor pandas.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from symdiv import datasets, kernels, symbolic
    from symdiv.divergence import Link, link
    from symdiv.models import (
        CollinearityError,
        ConvergenceWarning,
        SeparationError,
        SurvivalFit,
        fit_survival,
        fit_survival_arrays,
    )
    from symdiv.selection import Ranking, rank

__version__ = "0.1.0"

__all__ = [
    "CollinearityError",
    "ConvergenceWarning",
    "Link",
    "Ranking",
    "SeparationError",
    "SurvivalFit",
    "datasets",
    "fit_survival",
    "fit_survival_arrays",
    "kernels",
    "link",
    "rank",
    "symbolic",
]

_SUBPACKAGES = (
    "comparison",
    "datasets",
    "divergence",
    "kernels",
    "models",
    "plots",
    "selection",
    "sklearn",
    "symbolic",
)
# Searched from the lightest up. Each imports those before it anyway.
_HOMES = (
    "divergence",
    "divergence.pairs",
    "models",
    "models.regression",
    "models.trajectories",
    "selection",
    "comparison",
    "divergence.derived",
)


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return import_module(f"symdiv.{name}")
    for home in () if name.startswith("_") else _HOMES:
        if not find_spec(f"symdiv.{home}"):
            continue
        if name in getattr(module := import_module(f"symdiv.{home}"), "__all__", ()):
            return globals().setdefault(name, getattr(module, name))
    raise AttributeError(f"module 'symdiv' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
