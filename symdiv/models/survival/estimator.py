"""A link and a method, and the likelihood that they select."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from symdiv.divergence import Link
from symdiv.kernels import ACTIVE
from symdiv.models.columns import MAX_FEATURES
from symdiv.models.errors import check_choice
from symdiv.models.survival._cox import CoxLikelihood
from symdiv.models.survival._full import FullLikelihood
from symdiv.models.survival._grid import GridLikelihood
from symdiv.models.survival._newton import Newton, Status
from symdiv.models.survival._odds import OddsLikelihood
from symdiv.models.survival._sample import Sample
from symdiv.models.survival.diagnosis import find_separation
from symdiv.models.survival.grid import make_grid
from symdiv.models.survival.influence import FullInfluence, Influence, PartialInfluence
from symdiv.models.survival.outcome import Array, Outcome
from symdiv.models.survival.shape import shape_of

METHODS = {"mle": "maximum likelihood", "partial": "partial likelihood"}
ERRORS = ("ordinary", "sandwich")
_PARTIAL = {"po": OddsLikelihood, "ph": CoxLikelihood}
_UNORDERED = "all events are at one time that nobody outlives: nothing is ordered"


class Solution(NamedTuple):
    """One fit, in the sample's standardised units. If it failed, only `coef` is not NaN."""

    status: Status
    coef: Array
    covariance: Array
    loglik: float
    iterations: int
    levels: Array  #: the baseline at each knot


@dataclass(frozen=True)
class Estimator:
    """A way to fit survival data."""

    link: Link
    method: str

    def __post_init__(self) -> None:
        if check_choice("method", self.method, tuple(METHODS)) == "partial":
            check_choice("link for the partial likelihood", self.link.name, tuple(_PARTIAL))
        elif not self.link.kernels.has_likelihood:
            names = ", ".join(name for name, link in ACTIVE.links.items() if link.has_likelihood)
            raise ValueError(
                f"the {self.link.name} link cannot be fitted; choose from {names} or student-t, or "
                "compile a location link of one parameter whose distribution function has a "
                "closed form"
            )

    @property
    def title(self) -> str:
        """The model and method, in words."""
        return f"{self.link.title} model, by {METHODS[self.method]}"

    def prepare(self, X: Array, outcome: Outcome) -> Sample:
        """Sort and standardise the data, whose weights must be positive."""
        if X.shape[1] > MAX_FEATURES:
            raise ValueError(f"there are {X.shape[1]} features; the limit is {MAX_FEATURES}")
        if not outcome.event.any():
            raise ValueError(f"there are no events: all {len(X)} times are censored")
        if self.method == "mle" and not (outcome.entry is None and outcome.after is None):
            grid = make_grid(outcome)
            if np.isinf(grid.odds[1:]).all():
                raise ValueError(_UNORDERED)
            return Sample(X, outcome, grid)
        if outcome.after is not None and (outcome.after < outcome.time).any():
            raise ValueError("left and interval censoring need method='mle'")
        sample = Sample(X, outcome)
        if sample.events == sample.rows and sample.knots.opens[1:].all():
            raise ValueError(_UNORDERED)
        return sample

    def solver(self, sample: Sample) -> Newton:
        """Return a solver with a workspace of its own."""
        culprits: list[set[int]] = []  # they separate the data in every subset that holds them

        def separates(features: list[int]) -> bool:
            if not any(known <= set(features) for known in culprits):
                found = find_separation(sample, np.array(features, int), self.method == "partial")
                if found is None:
                    return False
                culprits.append(set(found.tolist()))
            return True

        if self.method == "partial":
            return Newton(_PARTIAL[self.link.name](sample), separates)
        likelihood = FullLikelihood if sample.grid is None else GridLikelihood
        shape = shape_of(self.link)
        tamed = None if shape.log_concave else _tame(sample.design)
        return Newton(likelihood(sample, self.link.kernels, shape), separates, tamed)

    def influence(self, sample: Sample, coef: Array, levels: Array) -> Influence:
        """Return the expansion about a solution."""
        if self.method == "partial":
            return PartialInfluence(_PARTIAL[self.link.name](sample), coef)
        return FullInfluence(sample, self.link, coef, levels)

    def solve(self, sample: Sample, errors: str = "ordinary") -> Solution:
        """Fit all of a sample's features."""
        solver = self.solver(sample)
        status, coef, covariance, loglik, iterations = solver.fit()
        if status > Status.FLAT:
            levels = np.full(len(sample.knots.times), np.nan)
            return Solution(status, coef, covariance, loglik, iterations, levels)
        levels = solver.baseline()
        if not self._solver_gives(errors):
            covariance = self.influence(sample, coef, levels).covariance(errors)
        return Solution(status, coef, covariance, loglik, iterations, levels)

    def fit_additions(
        self, sample: Sample, fixed: int, errors: str = "ordinary"
    ) -> tuple[NDArray[np.int8], Array, Array, Array, float]:
        """Fit the first `fixed` features, and then those with each later feature in turn.

        Return each addition's status, coefficient and standard error (in the data's units) and
        log-likelihood, and then the log-likelihood without any.
        """
        statuses, coefs, variances, logliks, base = self.solver(sample).fit_additions(fixed)
        for k in () if self._solver_gives(errors) else np.flatnonzero(statuses <= Status.FLAT):
            narrow = sample.narrowed(np.append(np.arange(fixed), fixed + k))
            variances[k] = self.solve(narrow, errors).covariance[-1, -1]
        scales = sample.scales[fixed:]
        return statuses, coefs / scales, np.sqrt(variances) / scales, logliks, base

    def _solver_gives(self, errors: str) -> bool:
        return errors == "ordinary" and not shape_of(self.link).kinked


def _tame(design: Array) -> dict[int, Array]:
    """Return the columns that have values past Tukey's outer fences, with those at the median."""
    low, middle, high = np.quantile(design, [0.25, 0.5, 0.75], axis=1, keepdims=True)
    far = (abs(design - (low + high) / 2) > 3.5 * (high - low)) & (high > low)
    columns = np.flatnonzero(far.any(axis=1)).tolist()
    return {j: np.where(far[j], middle[j], design[j]) for j in columns}
