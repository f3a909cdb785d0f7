"""A link and a method, and the likelihood that they select."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from symdiv.divergence import Link
from symdiv.kernels import ACTIVE
from symdiv.models.columns import MAX_FEATURES
from symdiv.models.errors import check_choice
from symdiv.models.survival._cox import CoxLikelihood
from symdiv.models.survival._full import FullLikelihood
from symdiv.models.survival._newton import Newton
from symdiv.models.survival._odds import OddsLikelihood
from symdiv.models.survival._sample import Sample
from symdiv.models.survival.outcome import Outcome

METHODS = {"mle": "maximum likelihood", "partial": "partial likelihood"}
_PARTIAL = {"po": OddsLikelihood, "ph": CoxLikelihood}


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
                f"the {self.link.name} link cannot be fitted; choose from {names}, or compile a "
                "location link of one parameter whose distribution function has a closed form"
            )

    @property
    def title(self) -> str:
        """The model and method, in words."""
        return f"{self.link.title} model, by {METHODS[self.method]}"

    def prepare(self, X: NDArray[np.float64], outcome: Outcome) -> Sample:
        """Sort and standardise the data."""
        if X.shape[1] > MAX_FEATURES:
            raise ValueError(f"there are {X.shape[1]} features; the limit is {MAX_FEATURES}")
        sample = Sample(X, *outcome)
        if sample.times == 1 and sample.events == sample.rows:
            raise ValueError("all events are at one time that nobody outlives: nothing is ordered")
        return sample

    def solver(self, sample: Sample) -> Newton:
        """Return a solver with a workspace of its own."""
        if self.method == "partial":
            return Newton(_PARTIAL[self.link.name](sample))
        return Newton(FullLikelihood(sample, self.link.kernels))
