"""Closed forms and symmetry verdicts for links and copulas written in SymPy."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from symdiv.symbolic.definitions import Definition as Definition
    from symdiv.symbolic.identities import Step as Step
    from symdiv.symbolic.links import Copula as Copula
    from symdiv.symbolic.links import Link as Link
    from symdiv.symbolic.links import LocationLink as LocationLink
    from symdiv.symbolic.links import SurvivalLink as SurvivalLink
    from symdiv.symbolic.results import ClosedForm as ClosedForm
    from symdiv.symbolic.results import Solution as Solution
    from symdiv.symbolic.results import Validation as Validation
    from symdiv.symbolic.results import Verdict as Verdict
    from symdiv.symbolic.timelimit import TimeLimitError as TimeLimitError

_HOMES = {
    **dict.fromkeys(["Copula", "Link", "LocationLink", "SurvivalLink"], "links"),
    **dict.fromkeys(["ClosedForm", "Solution", "Validation", "Verdict"], "results"),
    "Definition": "definitions",
    "Step": "identities",
    "TimeLimitError": "timelimit",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
