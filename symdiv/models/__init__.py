"""Formulas and data in, fitted models out."""

from symdiv.models.errors import CollinearityError, ConvergenceWarning, SeparationError
from symdiv.models.survival.fit import fit_survival, fit_survival_arrays
from symdiv.models.survival.result import SurvivalFit
from symdiv.models.survival.summary import SurvivalSummary

__all__ = [
    "CollinearityError",
    "ConvergenceWarning",
    "SeparationError",
    "SurvivalFit",
    "SurvivalSummary",
    "fit_survival",
    "fit_survival_arrays",
]
