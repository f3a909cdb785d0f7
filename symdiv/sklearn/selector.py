"""A scikit-learn feature selector that is built on `screen`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from symdiv.divergence import Link
from symdiv.models.parallel import check_count
from symdiv.selection import screen
from symdiv.sklearn.targets import split_target


class InformationSelector(SelectorMixin, BaseEstimator):
    """Keep the features that hold the most information about survival, each fitted on its own.

    A feature that `screen` cannot fit, such as a constant one, is never kept.

    Parameters
    ----------
    k : int or "all"
        The most features to keep, besides the covariates.
    fdr : float, optional
        Keep only features that pass at this false discovery rate.
    link, method, order, workers
        As in `screen`.
    covariates : sequence of int or str
        The places or names of columns that are in every fit, and are always kept.

    Attributes
    ----------
    scores_, pvalues_, fdr_ : ndarray
        Each column's information, p-value and adjusted p-value; NaN if it has none.
    screening_ : Screening
        Of the columns that are not covariates.

    Examples
    --------
    >>> import numpy as np
    >>> import symdiv as sd
    >>> pbc = sd.datasets.load_pbc()
    >>> y = np.rec.fromarrays([pbc["status"] == 2, pbc["time"]], names="event,time")
    >>> selector = sd.sklearn.InformationSelector(k=2).fit(pbc[["age", "bili", "albumin"]], y)
    >>> selector.get_feature_names_out().tolist()
    ['bili', 'albumin']
    """

    def __init__(
        self,
        k: int | str = 10,
        *,
        fdr: float | None = None,
        link: str | Link = "po",
        method: str = "mle",
        order: float = 1,
        covariates: Sequence[int | str] = (),
        workers: int | None = None,
    ) -> None:
        self.k = k
        self.fdr = fdr
        self.link = link
        self.method = method
        self.order = order
        self.covariates = covariates
        self.workers = workers

    def fit(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> Self:
        """Screen the columns of `X`. `y` is scikit-survival's array of events and times."""
        self._check_limits()
        X = validate_data(self, X, accept_sparse="csc", ensure_all_finite="allow-nan")
        self._fixed = np.zeros(X.shape[1], bool)
        self._fixed[
            [self._place(column) for column in np.array(self.covariates, object, ndmin=1)]
        ] = True
        time, event = split_target(y)
        adjusted = self._fixed.any()
        screening = screen(
            X[:, ~self._fixed] if adjusted else X,
            time,
            event,
            self.link,
            self.method,
            covariates=X[:, self._fixed] if adjusted else None,
            order=self.order,
            weights=sample_weight,
            workers=self.workers,
        )
        names = self._names()
        labels: dict[str, Any] = {
            "_names": tuple(names[~self._fixed]),
            "covariates": tuple(names[self._fixed]),
        }
        self.screening_ = replace(screening, **labels)
        figures = np.full((3, X.shape[1]), np.nan)
        figures[:, ~self._fixed] = screening.table.sort_index()[["information", "p", "fdr"]].T
        self.scores_, self.pvalues_, self.fdr_ = figures
        return self

    def _check_limits(self) -> None:
        if self.k != "all":
            check_count('k, unless it is "all",', self.k, 0)
        if self.fdr is not None and not 0 < self.fdr <= 1:
            raise ValueError(f"fdr must be between 0 and 1, such as 0.05, not {self.fdr}")

    def _names(self) -> NDArray[np.object_]:
        unnamed = [f"x{j}" for j in range(self.n_features_in_)]
        return np.array(getattr(self, "feature_names_in_", unnamed), object)

    def _place(self, column: int | str) -> int:
        places = np.arange(self.n_features_in_)
        for place in places[(self._names() if isinstance(column, str) else places) == column]:
            return int(place)
        raise ValueError(f"the covariate {column!r} is not the name or the place of a column")

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self)
        self._check_limits()
        order = np.argsort(-self.scores_, kind="stable")
        passed = ~np.isnan(self.scores_) if self.fdr is None else self.fdr_ <= self.fdr
        kept = self._fixed.copy()
        kept[order[passed[order]][: None if self.k == "all" else int(self.k)]] = True
        return kept

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.input_tags.allow_nan = tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
