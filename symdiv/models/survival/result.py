"""The result of a survival fit."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from symdiv.divergence import Link
from symdiv.models.results import Result, count_rows
from symdiv.models.survival.estimator import Estimator


@dataclass(frozen=True, repr=False, eq=False)
class SurvivalFit(Result):
    """A fitted model G⁻¹(F(t | z)) = h(t) + β'z. A positive coefficient means earlier events.

    Attributes
    ----------
    link : Link
    method : {"mle", "partial"}
    names : tuple of str
        The features.
    loglik : float
        The full or partial log-likelihood, as `method` says.
    nobs, dropped, events : int
        The rows used, the rows left out for missing values, and the events in the rows used.
    converged : bool
        If False, the coefficients are only where the search stopped, and have no standard errors.
    iterations : int
    """

    link: Link
    method: str
    names: tuple[str, ...]
    loglik: float
    nobs: int
    dropped: int
    events: int
    converged: bool
    iterations: int
    _coef: NDArray[np.float64]
    _scales: NDArray[np.float64]
    _scaled_cov: NDArray[np.float64]

    @property
    def coef(self) -> pd.Series:
        """The coefficients β."""
        return pd.Series(self._coef, self.names, name="coef", copy=True)

    @property
    def se(self) -> pd.Series:
        """Their standard errors."""
        return pd.Series(np.sqrt(np.diag(self._scaled_cov)) / self._scales, self.names, name="se")

    @property
    def cov(self) -> pd.DataFrame:
        """Their covariance matrix."""
        values = self._scaled_cov / self._scales / self._scales[:, None]
        return pd.DataFrame(values, self.names, self.names)

    @property
    def table(self) -> pd.DataFrame:
        """The coefficients, standard errors, Wald statistics and two-sided p-values."""
        from scipy.special import ndtr

        table = pd.concat([self.coef, self.se], axis=1).rename_axis("feature")
        table["z"] = table["coef"] / table["se"]
        table["p"] = 2 * ndtr(-abs(table["z"]))
        return table

    @property
    def heading(self) -> str:
        """What was fitted, to how many rows, and whether it converged."""
        title = Estimator(self.link, self.method).title
        lines = [
            title[0].upper() + title[1:],
            count_rows(self.nobs, self.dropped, self.events),
            f"Log-likelihood {self.loglik:.4f}",
        ]
        return "\n".join(lines if self.converged else [*lines, "The fit DID NOT CONVERGE."])

    def _shown(self) -> pd.DataFrame:
        return self.table.reset_index()
