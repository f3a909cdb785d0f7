"""Regressions for counts, proportions and heavy-tailed outcomes."""

from symdiv.models.regression.families import FAMILIES as FAMILIES
from symdiv.models.regression.fitting import fit, fit_arrays
from symdiv.models.regression.gee import GEEFit, fit_gee
from symdiv.models.regression.result import RegressionFit
from symdiv.models.regression.specified import specify

__all__ = ["GEEFit", "RegressionFit", "fit", "fit_arrays", "fit_gee", "specify"]
