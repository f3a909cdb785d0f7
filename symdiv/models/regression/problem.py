"""A family with its data, and what a search finds for it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from symdiv.models.fitted import Array
from symdiv.models.regression._rows import Rows
from symdiv.models.regression.draws import draw
from symdiv.models.regression.families import (
    FAMILIES,
    ROLE_LINKS,
    law_of,
    likelihood_of,
    parameters_of,
)
from symdiv.models.regression.parts import Part

#: A size, or degrees of freedom, of 2e-9.
LARGEST_SHAPE = 20.0
_LARGE_COUNT = 1e5


class Problem(NamedTuple):
    """Independent rows. `theta` is the parts' standardised coefficients, one part after another."""

    family: str
    link: str
    y: Array
    trials: Array | None
    weights: Array | None  #: for each unit
    parts: tuple[Part, ...]  #: for each role
    groups: NDArray[np.intp] | None = None  #: for each row, in a model with a random intercept

    @property
    def roles(self) -> tuple[str, ...]:
        """The parameter that each part predicts."""
        return FAMILIES[self.family].roles

    @property
    def places(self) -> tuple[slice, ...]:
        """Where each part's coefficients are in `theta`."""
        return _places(*[len(part.names) for part in self.parts])

    @property
    def size(self) -> int:
        """The length of `theta`."""
        return int(self.places[-1].stop)

    @property
    def unit_count(self) -> int:
        """The number of independent units."""
        return len(self.y)

    @property
    def uniform(self) -> bool:
        """Whether every row has the same law."""
        return self.trials is None and all(part.uniform for part in self.parts)

    @property
    def bounds(self) -> tuple[Array, Array]:
        """The least and greatest `theta`."""
        return _bounds(self.size, ROLE_LINKS.get(self.roles[-1]) == "shape")

    def loses_digits(self, y: Array) -> bool:
        """Whether the kernel's terms, of the size of y log y, would blur a log-likelihood."""
        return self.link == "log" and self.groups is None and y.max(initial=0) > _LARGE_COUNT

    def take(self, rows: Any) -> Problem:
        """Return the same model on some of its rows, unweighted."""
        parts = tuple(part.take(rows) for part in self.parts)
        trials = None if self.trials is None else self.trials[rows]
        return self._replace(y=self.y[rows], trials=trials, weights=None, parts=parts)

    def objective(self) -> Rows:
        """Return what the optimiser maximises."""
        counts = FAMILIES[self.family].discrete and self.trials is None
        likelihood = likelihood_of(self.family, self.link)
        return Rows(likelihood, self.y, self.trials, self.weights, self.parts, counts)

    def to_coefficients(self) -> Array:
        """Return the matrix that takes `theta` to coefficients in the data's units."""
        matrix = np.zeros((self.size, self.size))
        for role, part, place in zip(self.roles, self.parts, self.places, strict=True):
            matrix[place, place] = part.to_coefficients() * (-1 if role == "positive" else 1)
        return matrix

    def predictors(self, theta: Array) -> list[Array]:
        """Return each part's predictor. Leading axes of `theta` are kept."""
        pairs = zip(self.parts, self.places, strict=True)
        return [part.predict(theta[..., place]) for part, place in pairs]

    def terms(self, theta: Array) -> Array:
        """Return what the family's kernel gives for each row."""
        likelihood = likelihood_of(self.family, self.link)
        return likelihood.derivatives(self.y, self.predictors(theta), self.trials)

    def pointwise(self, theta: Array, y: Array) -> Array:
        """Return each unit's log-likelihood for possible outcomes, keeping their leading axes."""
        likelihood, predictors = likelihood_of(self.family, self.link), self.predictors(theta)
        if self.loses_digits(y):
            return np.asarray(self.law(predictors).logpdf(y))
        values = likelihood.constants(y, self.trials)
        for rows in _batches(values.shape):
            values[rows] += likelihood.derivatives(y[rows], predictors, self.trials)[0]
        return values

    def per_unit(self, values: NDArray[Any]) -> Array:
        """Add up the last axis within units."""
        return values

    def scores(self, theta: Array) -> Array:
        """Return the gradient of each unit's log-likelihood."""
        pairs = zip(self.parts, self.terms(theta)[1:], strict=False)
        return np.vstack([part.design(len(self.y)) * slopes for part, slopes in pairs]).T

    def law(self, predictors: Sequence[Array]) -> Any:
        """Return the distribution of the rows, or None if they are not independent."""
        return law_of(self.family, self.link, predictors, self.trials)

    def simulate(self, theta: Array, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
        """Draw outcomes, with the rows on the last axis."""
        law = parameters_of(self.family, self.link, self.predictors(theta), self.trials)
        return draw(self.family, law, shape, rng)


class Solution(NamedTuple):
    """Where a search ended."""

    problem: Problem
    theta: Array
    information: Array
    loglik: float
    iterations: int = 0
    failure: str = ""  #: why this is no optimum
    boundary: tuple[str, ...] = ()  #: sentences
    #: On a boundary, the places in `theta` that are held, which leaves the others one optimum.
    pinned: tuple[int, ...] = ()
    #: On a boundary, pairs of a coefficient's place and its limit: infinite, or NaN if it has none.
    limits: tuple[tuple[int, float], ...] = ()


def _batches(shape: tuple[int, ...]) -> list[Any]:
    """Split the first of two axes, so that a batch stays small."""
    if len(shape) < 2:
        return [...]
    step = max(1, 100_000 // shape[1])
    return [slice(start, start + step) for start in range(0, shape[0], step)]


@cache
def _places(*widths: int) -> tuple[slice, ...]:
    return tuple(slice(*pair) for pair in pairwise(accumulate(widths, initial=0)))


@cache
def _bounds(size: int, shaped: bool) -> tuple[Array, Array]:
    lower, upper = np.full(size, -np.inf), np.full(size, np.inf)
    if shaped:
        lower[-1], upper[-1] = 0, LARGEST_SHAPE
    return lower, upper
