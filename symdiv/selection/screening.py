"""Fit each of many features on its own, or beside fixed covariates."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from symdiv import divergence
from symdiv.divergence.links import Link, check_order
from symdiv.models.parallel import check_workers, progress, run_tasks
from symdiv.models.results import Result, count_rows
from symdiv.models.survival.estimator import Estimator
from symdiv.selection.features import as_features, read_arrays, read_formula
from symdiv.selection.information import has_directions, rank_values
from symdiv.selection.reporting import (
    SHOWN,
    as_ranks,
    count_failures,
    count_hidden,
    name_order,
    readable,
)
from symdiv.selection.screener import RECORD, STATUSES, Screener
from symdiv.selection.study import Array

# A block is sorted once, but pays for the products of all its pairs of features.
_BLOCK_WORK, _WIDEST_BLOCK = 1_000_000, 128


@dataclass(frozen=True, repr=False, eq=False)
class Screening(Result):
    """One fit for each feature. Its length is the number of features.

    Attributes
    ----------
    link, method, order
        As given to `screen`.
    covariates : tuple of str
        The columns that are in every fit.
    errors : {"ordinary", "sandwich", "cluster"}
        The kind of standard error, as `fit_survival` would choose it.
    test : {"likelihood ratio", "Wald"}
        Wald's is used where a likelihood ratio is not χ²: with robust errors, and for the partial
        likelihood of proportional odds.
    nobs, dropped, events : int
        The rows that have the outcome and the covariates, the other rows, and the former's events.
    """

    link: Link
    method: str
    order: float
    covariates: tuple[str, ...]
    errors: str
    test: str
    nobs: int
    dropped: int
    events: int
    _names: tuple[str, ...]
    _records: NDArray[np.void]

    def __len__(self) -> int:
        return len(self._records)

    @property
    def table(self) -> pd.DataFrame:
        """A row for each feature, most informative first, and indexed by its place in the input.

        The columns are feature, coef, se, information, rank, p, fdr (Benjamini and Hochberg's
        adjusted p-value), nobs and status. An asymmetric link adds information_reverse and
        rank_reverse. Only a feature whose status is "ok" or "partly missing" has figures.
        """
        from scipy.special import erfc

        records = self._records
        p = erfc(np.sqrt(records["statistic"] / 2))
        status = np.array(STATUSES, object)[records["status"]]
        status[self._partly_missing] = "partly missing"
        columns = {
            "feature": self._names,
            **{name: records[name] for name in ("coef", "se", "information")},
            "rank": as_ranks(rank_values(records["information"])),
            "p": p,
            "fdr": _adjust(p),
            "nobs": records["nobs"].astype(int),
            "status": status,
        }
        if has_directions(self.link, self.order):
            columns["information_reverse"] = records["reverse"]
            columns["rank_reverse"] = as_ranks(rank_values(records["reverse"]))
        return pd.DataFrame(columns).iloc[np.argsort(-records["information"], kind="stable")]

    @property
    def heading(self) -> str:
        """What was screened and how, on how many rows, and which features were flagged."""
        adjusted = f", adjusted for {', '.join(self.covariates)}" if self.covariates else ""
        errors = "" if self.errors == "ordinary" else f" with {self.errors} errors"
        lines = [
            f"{len(self)} features in the {Estimator(self.link, self.method).title}{adjusted}",
            f"{name_order(self.order)} information, and {self.test} tests{errors}",
            count_rows(self.nobs, self.dropped, self.events),
            *count_failures("Not ranked", self._records["status"], STATUSES),
        ]
        if count := self._partly_missing.sum():
            lines.append(f"Partly missing, so fitted to the rows that have them: {count}")
        return "\n".join(lines)

    def _shown(self) -> pd.DataFrame:
        return readable(self.table.head(SHOWN))

    def __repr__(self) -> str:
        return super().__repr__() + count_hidden(len(self))

    @property
    def _partly_missing(self) -> NDArray[np.bool_]:
        return (self._records["status"] == 0) & (self._records["nobs"] < self.nobs)


def screen(
    X: Any,
    time: Any,
    event: ArrayLike | None = None,
    link: str | Link = "po",
    method: str = "mle",
    *,
    covariates: Any = None,
    order: float = 1,
    entry: ArrayLike | None = None,
    lower: ArrayLike | None = None,
    strata: ArrayLike | None = None,
    weights: Any = None,
    offset: ArrayLike | None = None,
    cluster: ArrayLike | None = None,
    workers: int | None = None,
) -> Screening:
    """Fit one survival model for each feature, and rank the features by information.

    A feature's information is the mean divergence K(f_θ : f_0) at θ = β x, where x is what is left
    of the feature after a least-squares fit on the covariates and strata. A feature that cannot be
    fitted is flagged in its own row, and one with gaps is fitted to the rows that have it.

    ``screen(formula, data)`` takes each term of a formula as a feature, and a dot for all other
    columns. Strata, offsets and clusters then go in the formula, and `covariates` are terms such
    as ``"age + sex"``.

    Parameters
    ----------
    X : array_like, sparse matrix or DataFrame, shape (n, features)
    time, event, link, method, entry, lower, strata, weights, offset, cluster
        As in `fit_survival_arrays`.
    covariates : array_like, shape (n, p), optional
        Numeric columns that are in every fit.
    order : float
        The Rényi order; 1 is Kullback-Leibler.
    workers : int, optional
        The number of threads. It does not affect the result.

    Examples
    --------
    >>> import symdiv as sd
    >>> pbc = sd.datasets.load_pbc()
    >>> table = sd.screen(pbc[["age", "bili", "chol"]], pbc["time"], pbc["status"] == 2).table
    >>> table[["feature", "nobs", "status"]]
      feature  nobs          status
    1    bili   418              ok
    0     age   418              ok
    2    chol   284  partly missing
    """
    estimator, workers = Estimator(divergence.link(link), method), check_workers(workers)
    check_order(order)
    design = {
        "entry": entry,
        "lower": lower,
        "strata": strata,
        "offset": offset,
        "cluster": cluster,
    }
    if not isinstance(X, str):
        features = as_features(X)
        setting = read_arrays(X, features, time, event, covariates, weights=weights, **design)
    elif event is not None or any(value is not None for value in design.values()):
        raise ValueError("with a formula, the outcome and the study design go in the formula")
    else:
        features, setting = read_formula(X, time, covariates, weights)
    rows, outcome = setting.rows, setting.outcome
    screener = Screener(estimator, float(order), setting)

    count, step = len(features.names), int(np.clip(_BLOCK_WORK // len(rows), 2, _WIDEST_BLOCK))
    blocks = (features.block(rows, slice(j, j + step)) for j in range(0, count, step))
    tasks = (partial(screener.fit, block) for block in blocks)
    records, start = np.empty(count, RECORD), 0
    with progress(count, "feature") as advance:
        for block in run_tasks(tasks, workers):
            records[start : (start := start + len(block))] = block
            advance(len(block))
    records["status"][~features.numeric] = STATUSES.index("not numeric")
    return Screening(
        link=estimator.link,
        method=method,
        order=float(order),
        covariates=setting.names,
        errors=screener.errors,
        test="Wald" if screener.wald else "likelihood ratio",
        nobs=len(rows),
        dropped=features.values.shape[0] - len(rows),
        events=int(outcome.event.sum()),
        _names=tuple(features.names),
        _records=records,
    )


def _adjust(p: Array) -> Array:
    """Return Benjamini and Hochberg's adjustment of the p-values that are not NaN."""
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    scaled = p[order] * len(order) / np.arange(1, len(order) + 1)
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return adjusted
