"""Closed forms and symmetry verdicts for links and copulas written in SymPy."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from symdiv.symbolic.definitions import Copula, Definition, Link, LocationLink, SurvivalLink

__all__ = ["Copula", "Definition", "Link", "LocationLink", "SurvivalLink"]


def __getattr__(name: str) -> Any:
    if name in __all__:
        return getattr(import_module("symdiv.symbolic.definitions"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
