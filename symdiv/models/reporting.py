"""What the summaries of regressions and of trajectory mixtures have in common."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy.special import ndtr

from symdiv.models.fitted import Array


def count_observations(weights: Array) -> float:
    """Add up frequencies, as an integer if the total is whole."""
    total = float(weights.sum())
    return int(total) if total.is_integer() else total


def state_criteria(loglik: float, aic: float, bic: float) -> str:
    """State how well a model fits."""
    return f"Log-likelihood {loglik:.4f}, AIC {aic:.2f}, BIC {bic:.2f}"


def wald_table(
    values: Array, cov: Array, index: pd.Index, tested: int | None = None
) -> pd.DataFrame:
    """Return estimates with standard errors, and Wald tests of the first `tested` against zero."""
    se, z = np.sqrt(cov.diagonal()), np.full(len(values), np.nan)
    z[:tested] = values[:tested] / se[:tested]
    return pd.DataFrame({"coef": values, "se": se, "z": z, "p": 2 * ndtr(-abs(z))}, index)
