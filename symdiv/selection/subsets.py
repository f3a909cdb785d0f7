"""Fit batches of subsets that share their rows and their design matrix.

A subset is an integer with a bit set for each of its terms.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symdiv.models.design import Design
from symdiv.models.survival._newton import Status
from symdiv.models.survival.diagnosis import find_separation
from symdiv.models.survival.estimator import Estimator
from symdiv.models.survival.outcome import Outcome

Point = Mapping[str, Any]

#: What is kept of each subset's fit. `status` is a place in STATUSES.
RECORD = np.dtype(
    [
        *((name, "<f8") for name in ("effect", "information", "loglik")),
        *((name, "<i4") for name in ("subset", "nobs", "coefficients")),
        ("status", "i1"),
    ]
)
STATUSES = ("ok", "separation", "not converged", "collinear")

# Rows times subsets in one batch: enough to hide its set-up, and done in well under a second.
_BATCH_WORK = 100_000


def all_subsets(terms: Iterable[int]) -> NDArray[np.int32]:
    """Return every subset of `terms`, the empty one first."""
    subsets = np.zeros(1, dtype=np.int32)
    for term in terms:
        subsets = np.concatenate([subsets, subsets | 1 << term])
    return subsets


def batch_size(rows: int) -> int:
    """Return how many subsets to fit at a time. It does not depend on the number of workers."""
    return max(1, _BATCH_WORK // rows)


@dataclass(frozen=True)
class Measure:
    """How a fit's information is measured: see `rank`."""

    order: float
    at: Point | None
    reference: str | Point

    def contrasts(self, design: Design) -> NDArray[np.float64]:
        """Return the features, less the reference, of each point that the measure averages over."""
        if not isinstance(self.reference, str):
            origin = design.row_at(self.reference)
        else:
            origin = design.matrix.mean(axis=0) if self.reference == "mean" else np.zeros(1)
        return (design.matrix if self.at is None else design.row_at(self.at)[None]) - origin


class SubsetFitter:
    """Fit and measure subsets of the terms in one design."""

    def __init__(
        self, estimator: Estimator, measure: Measure, design: Design, outcome: Outcome
    ) -> None:
        self._estimator, self._measure, self._owners = estimator, measure, design.owners
        self._sample = estimator.prepare(design.matrix, outcome)
        self._contrasts = (measure.contrasts(design) / self._sample.scales).T
        self._nobs = len(design.matrix)
        self._separating: list[NDArray[np.intp]] = []

    def batches(self, subsets: NDArray[np.int32]) -> Iterator[NDArray[np.int32]]:
        """Split `subsets` into batches."""
        size = batch_size(self._nobs)
        return (subsets[start : start + size] for start in range(0, len(subsets), size))

    def fit(self, subsets: NDArray[np.int32]) -> NDArray[np.void]:
        """Return a RECORD for each subset. Several threads may call this at once."""
        included = (subsets[:, None] >> self._owners & 1).astype(bool)
        statuses, coefs, logliks = self._estimator.solver(self._sample).fit_subsets(included)
        labels = np.zeros(len(subsets), dtype=np.int8)
        for k in np.flatnonzero(statuses != Status.CONVERGED):
            labels[k] = STATUSES.index(self._diagnose(Status(statuses[k]), included[k]))
        coefs[labels != 0] = logliks[labels != 0] = np.nan

        effects = np.einsum("sj,ji->si", coefs, self._contrasts)  # BLAS would start its own threads
        records = np.empty(len(subsets), dtype=RECORD)
        records["effect"] = np.nan if self._measure.at is None else effects[:, 0]
        divergences = self._estimator.link.renyi_at_effects(effects, self._measure.order)
        records["information"] = divergences.mean(axis=1)
        records["subset"], records["loglik"], records["status"] = subsets, logliks, labels
        records["nobs"], records["coefficients"] = self._nobs, included.sum(axis=1)
        return records

    def _diagnose(self, status: Status, included: NDArray[np.bool_]) -> str:
        if status == Status.COLLINEAR:
            return "collinear"
        # Features that separate the data do so in every subset that holds them.
        if any(included[features].all() for features in self._separating):
            return "separation"
        ties_compete = self._estimator.method == "partial"
        features = find_separation(self._sample, np.flatnonzero(included), ties_compete)
        if features is None:
            return "ok" if status == Status.FLAT else "not converged"
        self._separating.append(features)
        return "separation"
