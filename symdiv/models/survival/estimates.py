"""What a survival fit stores, and the tables that need nothing more."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import ndtr

from symdiv.divergence import Link
from symdiv.models.results import Result, count_rows
from symdiv.models.survival.cohort import Cohort
from symdiv.models.survival.estimator import Estimator
from symdiv.models.survival.knots import Knots
from symdiv.models.survival.model import Model
from symdiv.models.survival.outcome import Array, Outcome
from symdiv.models.survival.prediction import critical_value


@dataclass(frozen=True, repr=False, eq=False)
class Estimates(Result):
    """The fields of `SurvivalFit`."""

    link: Link
    method: str
    errors: str
    names: tuple[str, ...]
    loglik: float
    nobs: int
    dropped: int
    events: int
    converged: bool
    iterations: int
    _coef: Array
    _scales: Array
    _scaled_cov: Array
    _weightless: int
    _cohort: dict[str, Any] | None
    _baseline: tuple[Any, ...] | None  #: the features' centres, the knots' fields and the levels

    @classmethod
    def _of(cls, model: Model, dropped: int, weightless: int) -> Self:
        return cls(
            link=model.estimator.link,
            method=model.estimator.method,
            errors=model.errors,
            names=model.cohort.names,
            loglik=model.loglik,
            nobs=len(model.cohort.rows),
            dropped=dropped,
            events=int(np.count_nonzero(model.cohort.fields["event"])),
            converged=model.converged,
            iterations=model.iterations,
            _coef=model.coef,
            _scales=model.scales,
            _scaled_cov=model.covariance,
            _weightless=weightless,
            _cohort=model.cohort._asdict(),
            _baseline=(model.centres, *model.knots, model.levels),
        )

    @classmethod
    def _upgrade(cls, version: int, fields: dict[str, Any]) -> dict[str, Any]:
        if version == 1:
            fields |= {"errors": "ordinary", "_weightless": 0, "_cohort": None, "_baseline": None}
        return fields

    @property
    def _data(self) -> Cohort:
        if self._cohort is None:
            raise ValueError("this fit was stored without its baseline and data; fit it again")
        return Cohort(**self._cohort)

    @property
    def _model(self) -> Model:
        cohort = self._data
        if not self.converged or self._baseline is None:
            raise ValueError("the fit did not converge, so it has no baseline, errors or tests")
        centres, times, strata, levels = self._baseline
        estimates = (
            self._coef,
            self._scales,
            self._scaled_cov,
            centres,
            Knots(times, strata),
            levels,
        )
        ending = self.loglik, self.converged, self.iterations
        return Model(Estimator(self.link, self.method), self.errors, cohort, *estimates, *ending)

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
        table = pd.concat([self.coef, self.se], axis=1).rename_axis("feature")
        table["z"] = table["coef"] / table["se"]
        table["p"] = 2 * ndtr(-abs(table["z"]))
        return table

    def intervals(self, level: float = 0.95) -> pd.DataFrame:
        """Return the `low` and `high` ends of each coefficient's Wald interval."""
        coef, margin = self.coef.rename_axis("feature"), critical_value(level) * self.se.to_numpy()
        return pd.DataFrame({"low": coef - margin, "high": coef + margin})

    @property
    def heading(self) -> str:
        """What was fitted, to how many rows, and whether it converged."""
        title = Estimator(self.link, self.method).title
        lines = [title[0].upper() + title[1:], count_rows(self.nobs, self.dropped, self.events)]
        if self._weightless:
            lines[-1] += f"; {self._weightless} more rows have weight zero"
        if self._cohort is not None:
            lines += _describe(self._data.outcome, self.errors)
        lines.append(f"Log-likelihood {self.loglik:.4f}")
        return "\n".join(lines if self.converged else [*lines, "The fit DID NOT CONVERGE."])

    def _shown(self) -> pd.DataFrame:
        return self.table.reset_index()


def _describe(outcome: Outcome, errors: str) -> list[str]:
    """Return a line each on the design and on the errors, unless they are the plainest."""
    parts = []
    if outcome.strata is not None:
        parts.append(f"{len(np.unique(outcome.strata))} strata")
    if outcome.entry is not None:
        parts.append("left truncation")
    if outcome.exact.all():
        parts.append("no censoring (a positive coefficient means a lower outcome)")
    if outcome.after is not None:
        left = np.count_nonzero(outcome.after == -np.inf)
        inside = np.count_nonzero(outcome.after < outcome.time) - left
        parts += [f"{left} left-censored"] * bool(left)
        parts += [f"{inside} interval-censored"] * bool(inside)
    if outcome.weights is not None:
        parts.append(f"weights that sum to {outcome.weights.sum():.6g}")
    parts += ["an offset"] * (outcome.offset is not None)
    lines = [f"Design: {', '.join(parts)}"] * bool(parts)
    if errors == "ordinary":
        return lines
    if outcome.clusters is None:
        return [*lines, "Sandwich errors"]
    return [*lines, f"Cluster-robust errors, from {len(np.unique(outcome.clusters))} clusters"]
