"""A survival model with any link, as a scikit-learn estimator."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from symdiv.divergence import Link
from symdiv.models import fit_survival_arrays
from symdiv.models.survival.concordance import concordance
from symdiv.models.survival.inputs import array_outcome
from symdiv.models.survival.outcome import Array
from symdiv.sklearn.targets import split_target


@dataclass(frozen=True, eq=False)
class SurvivalCurve:
    """A staircase that starts at 1 and steps to `y` at the times `x`. Call it on any times."""

    x: Array
    y: Array

    def __call__(self, times: ArrayLike) -> Any:
        """Return the probabilities of surviving past `times`."""
        return np.append(1.0, self.y)[np.searchsorted(self.x, times, "right")]


class SurvivalRegressor(BaseEstimator):
    """The model of `symdiv.fit_survival`, with the methods of scikit-survival's estimators.

    Parameters
    ----------
    link : str or Link
    method : {"mle", "partial"}

    Attributes
    ----------
    result_ : SurvivalFit
        With the standard errors, tests and confidence bands.
    coef_ : ndarray
    unique_times_ : ndarray
        The distinct times in the training data.

    Examples
    --------
    >>> import symdiv as sd
    >>> from symdiv.sklearn import SurvivalRegressor
    >>> pbc = sd.datasets.load_pbc()
    >>> X, y = pbc[["age", "bili"]], pbc[["time"]].assign(died=pbc["status"] == 2)
    >>> round(SurvivalRegressor(link="probit").fit(X, y).score(X, y), 2)
    0.79
    """

    def __init__(self, link: str | Link = "po", method: str = "mle") -> None:
        self.link, self.method = link, method

    def fit(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to a structured array `y` of a boolean event and a time, or a frame of the two."""
        time, event = split_target(y)
        matrix = validate_data(self, X, dtype=float, ensure_min_samples=2)
        X = X if hasattr(self, "feature_names_in_") else matrix
        result = fit_survival_arrays(X, time, event, self.link, self.method, weights=sample_weight)
        self.result_, self.coef_ = result, result.coef.to_numpy()
        self.unique_times_ = np.unique(time)
        return self

    def predict(self, X: Any) -> Array:
        """Return the risk scores β'z. A higher one means an earlier event."""
        matrix = self._checked(X)
        return np.array(self.result_.predict(matrix))

    def predict_survival_function(self, X: Any, return_array: bool = False) -> Any:
        """Return a callable curve for each row, or if asked an array at `unique_times_`."""
        matrix, times = self._checked(X), self.unique_times_
        table = self.result_.predict_survival(matrix, times, level=None)
        values = np.array(table["survival"]).reshape(len(matrix), len(times))
        return values if return_array else np.array([SurvivalCurve(times, row) for row in values])

    def score(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> float:
        """Return Harrell's concordance."""
        check_consistent_length(X, y)
        outcome, kept, _ = array_outcome(*split_target(y), weights=sample_weight)
        return concordance(self.predict(X)[kept], outcome)

    def _checked(self, X: Any) -> Array:
        check_is_fitted(self)
        return validate_data(self, X, dtype=float, reset=False)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
