"""Fit and measure a block of the features that are being screened."""

import numpy as np
from numpy.typing import NDArray

from symdiv.models.survival.estimator import Estimator
from symdiv.models.survival.outcome import Outcome
from symdiv.selection import fitting
from symdiv.selection.features import Setting
from symdiv.selection.information import centre, mean_divergences
from symdiv.selection.study import Array

#: Stored results hold places in this list, so it may only grow.
STATUSES = (*fitting.STATUSES, "constant", "not numeric", "not finite", "all missing")

_FIGURES = ("coef", "se", "information", "reverse", "statistic")
#: What is kept of each feature's fit. `statistic` is χ² with one degree of freedom.
RECORD = np.dtype([*((name, "<f8") for name in _FIGURES), ("nobs", "<i4"), ("status", "i1")])


class Screener:
    """Add one feature at a time to the covariates, which must have a fit of their own."""

    def __init__(self, estimator: Estimator, order: float, setting: Setting) -> None:
        self._estimator, self._order = estimator, order
        self._covariates, self._outcome = setting.covariates, setting.outcome
        self.errors = setting.outcome.default_errors
        odds = (estimator.method, estimator.link.name) == ("partial", "po")
        self.wald = self.errors != "ordinary" or odds

        sample = estimator.prepare(setting.covariates, setting.outcome)
        included = np.ones((1, len(setting.names)), bool)
        statuses = estimator.solver(sample).fit_subsets(included)[0]
        if status := fitting.diagnose(sample, estimator.method, statuses, included)[0]:
            raise ValueError(f"the covariates alone cannot be fitted: {STATUSES[status]}")

    def fit(self, block: Array) -> NDArray[np.void]:
        """Return a RECORD for each column."""
        records = np.full(block.shape[1], np.array((*[np.nan] * len(_FIGURES), 0, 0), RECORD))
        gaps, statuses = np.isnan(block), records["status"]
        lowest, highest = np.fmin.reduce(block), np.fmax.reduce(block)
        records["nobs"] = len(block) - np.count_nonzero(gaps, axis=0)
        statuses[lowest == highest] = STATUSES.index("constant")
        statuses[np.isinf(lowest) | np.isinf(highest)] = STATUSES.index("not finite")
        statuses[np.isnan(lowest)] = STATUSES.index("all missing")

        usable = np.flatnonzero(statuses == 0)
        for places in fitting.share_rows(gaps.T[usable]) if len(usable) else ():
            columns = usable[places]
            features = block if len(columns) == len(records) else block[:, columns]
            covariates, outcome = self._covariates, self._outcome
            if records["nobs"][columns[0]] < len(block):
                rows = np.flatnonzero(~gaps[:, columns[0]])
                features, covariates, outcome = features[rows], covariates[rows], outcome.take(rows)
            for name, values in self._measure(features, covariates, outcome).items():
                records[name][columns] = values
        return records

    def _measure(self, features: Array, covariates: Array, outcome: Outcome) -> dict[str, object]:
        estimator, fixed, count = self._estimator, covariates.shape[1], features.shape[1]
        matrix = np.concatenate([covariates, features], axis=1) if fixed else features
        try:
            sample = estimator.prepare(matrix, outcome)
        except ValueError:
            return {"status": STATUSES.index("too few events")}
        statuses, coefs, errors, logliks, base = estimator.fit_additions(sample, fixed, self.errors)
        included = np.eye(count, fixed + count, fixed, bool)
        included[:, :fixed] = True
        labels = fitting.diagnose(sample, estimator.method, statuses, included)
        if labels.all():
            return {"status": labels}
        failed = labels != 0
        coefs[failed] = errors[failed] = logliks[failed] = np.nan

        shares = (weights := outcome.case_weights) / weights.sum()
        effects = _residuals(features, covariates, outcome, shares).T
        effects *= coefs[:, None]
        information, reverse = mean_divergences(estimator.link, self._order, effects, shares)
        statistic = (coefs / errors) ** 2 if self.wald else np.maximum(2 * (logliks - base), 0)
        figures = coefs, errors, information, reverse, statistic
        return {"status": labels, **dict(zip(_FIGURES, figures, strict=True))}


def _residuals(features: Array, covariates: Array, outcome: Outcome, shares: Array) -> Array:
    """Return what weighted least squares on the strata and covariates leaves of each feature."""
    features = centre(features, outcome)
    if not covariates.size:
        return features
    basis = centre(covariates, outcome)
    basis /= abs(basis).max(axis=0)
    weighted = basis * shares[:, None]
    products = (np.einsum("ij,ik->jk", weighted, other) for other in (basis, features))
    return features - np.einsum("ij,jk->ik", basis, np.linalg.solve(*products))
