"""What a fitted model offers to comparisons, bootstraps and simulations."""

from __future__ import annotations

from typing import Any, Protocol, Self, runtime_checkable

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


@runtime_checkable
class Fitted(Protocol):
    """A model that was fitted to independent units: rows, clusters or subjects."""

    @property
    def converged(self) -> bool:
        """Whether the fit reached an optimum, which may be on the boundary."""

    @property
    def loglik(self) -> float:
        """The log-likelihood with all its constants, `weights` @ `pointwise_loglik`."""

    @property
    def nparams(self) -> int:
        """The number of free parameters, all of them counted."""

    @property
    def discrete(self) -> bool:
        """Whether the likelihood is a mass, as opposed to a density."""

    @property
    def outcomes(self) -> Array:
        """The outcome in each row that was used."""

    @property
    def rows(self) -> NDArray[np.intp]:
        """The positions of those rows in the data."""

    @property
    def units(self) -> NDArray[np.intp]:
        """For each of those rows its unit, numbered in order of first appearance."""

    @property
    def weights(self) -> Array:
        """How many times each unit was observed."""

    @property
    def pointwise_loglik(self) -> Array:
        """The log-likelihood of one observation of each unit."""

    def loglik_of(self, outcomes: Array) -> Array:
        """Return `pointwise_loglik` for other outcomes. Leading axes are kept."""

    def simulate(self, size: int | None = None, *, seed: Any = None) -> Array:
        """Draw an outcome for each row, `size` times if that is given."""

    def laws(self) -> Any:
        """Return each row's fitted `symdiv.Distribution`, or None if rows are dependent."""

    def scores(self) -> Array:
        """Return the gradient of each unit's log-likelihood, in an array (units, nparams)."""

    def information(self) -> Array:
        """Return the negated Hessian of `loglik`, in the parameters that `scores` uses."""

    def refit(self, outcomes: Array | None = None, weights: Array | None = None) -> Self:
        """Fit the same model to other outcomes or weights, starting from this fit."""
