"""One start: classes seeded at random subjects, and then moves that lead out of a poor optimum.

Of plain starts, 1 in 250 finds the best six-class ZIP mixture of the doctor visits. With the
moves about 1 in 10 does, at seven times the cost.
"""

from __future__ import annotations

import numpy as np

from symdiv.models._optimiser import Optimum
from symdiv.models.fitted import Array
from symdiv.models.trajectories._mixture import Mixture
from symdiv.models.trajectories.model import Likelihood, Model, Parameters
from symdiv.models.trajectories.panel import Index

EM_STEPS, NEWTON_STEPS = 20, 500

_MOVES = 3  # for each class after the first
_BACKGROUND = 0.3  # the weight of all the other subjects in a class that is seeded at one
_FOCUS = 0.2  # what a start may multiply one time's standard deviation by
_SPLIT = 0.2  # the scatter of a split class's coordinates
_NEWCOMER = 2  # how far a new class's logit is below that of the largest


def interest(likelihood: Likelihood, pointwise: Array) -> Array:
    """Return chances of picking each subject, which favour those that a model fits badly."""
    weights, rows = likelihood.weights, likelihood.rows
    typical = np.partition(pointwise / rows, len(rows) // 2)[len(rows) // 2]
    misfit = weights * np.maximum(typical * rows - pointwise, 1e-9) ** 2
    return np.asarray(0.7 * misfit / misfit.sum() + 0.3 * weights / weights.sum())


class Start:
    """A search for an optimum, from the one-class parameters `single`."""

    def __init__(self, model: Model, likelihood: Likelihood, single: Parameters, classes: int):
        self.model, self.likelihood, self.classes = model, likelihood, classes
        self.mixture: Mixture = likelihood.compiled(classes)
        self.alike = single.of_classes(np.zeros(classes, np.intp))
        self.portions = likelihood.weights / likelihood.weights.sum()
        # The features are orthonormal, so these coordinates add 1 to every subject's logit.
        sizes = np.bincount(likelihood.levels, self.portions, len(likelihood.features))
        self.constant = sizes @ likelihood.features

    def run(self, rng: np.random.Generator) -> Optimum:
        """Keep each move that EM takes higher, and finish by Newton's method."""
        theta = self._seeded(self._focused(rng), np.arange(self.classes), self.portions, rng)
        value = self.mixture.climb(theta, EM_STEPS)
        if np.isnan(value):
            theta, value = self.alike.packed(), -np.inf
        for move in range(_MOVES * (self.classes - 1)):
            trial = (self._split if move % 2 else self._replaced)(self.model.unpack(theta), rng)
            if (found := self.mixture.climb(trial, EM_STEPS)) > value:
                theta, value = trial, found
        return self.mixture.finish(theta, NEWTON_STEPS)

    def _focused(self, rng: np.random.Generator) -> Parameters:
        """In half the starts shrink one time's variance, so that the classes form by that time."""
        scales = np.ones(len(self.model.variances))
        if len(scales) and rng.random() < 0.5:
            scales[rng.integers(len(scales))] = _FOCUS
        if self.model.family == "normal":
            shared = self.alike.shared * np.outer(scales, scales)[np.tril_indices(len(scales))]
        else:
            shared = self.alike.shared + np.log(scales)
        return self.alike._replace(shared=shared)

    def _seeded(
        self, parameters: Parameters, classes: Index, chances: Array, rng: np.random.Generator
    ) -> Array:
        """Fit each of `classes` to a subject of its own."""
        shares = np.zeros((self.classes, len(chances)))
        shares[classes] = _BACKGROUND * self.portions
        shares[classes, np.searchsorted(np.cumsum(chances)[:-1], rng.random(len(classes)))] += 1
        theta = parameters.packed()
        self.mixture.aim(theta, shares)
        return theta

    def _replaced(self, parameters: Parameters, rng: np.random.Generator) -> Array:
        """Give up a class, and seed a small one in its place."""
        chances = interest(self.likelihood, self.mixture.pointwise_at(parameters.packed()))
        lost = rng.integers(self.classes, size=1)
        own, logits = parameters.own.copy(), parameters.logits.copy()
        own[lost] = self.alike.own[0]
        logits[lost] = logits[np.argmax(logits @ self.constant)] - _NEWCOMER * self.constant
        return self._seeded(Parameters(own, parameters.shared, logits), lost, chances, rng)

    def _split(self, parameters: Parameters, rng: np.random.Generator) -> Array:
        """Give up a class, and split another in two."""
        order = np.arange(self.classes)
        lost, parent = rng.permutation(order)[:2]
        order[lost] = parent
        parameters = parameters.of_classes(order)
        step = rng.normal(0, _SPLIT, parameters.own.shape[1])
        parameters.own[[lost, parent]] += [step, -step]
        return parameters.packed()
