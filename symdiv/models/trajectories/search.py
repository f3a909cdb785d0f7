"""Run many starts, and keep the best optimum with its classes in order."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from symdiv.models._optimiser import Optimum, Status
from symdiv.models.fitted import Array
from symdiv.models.parallel import gather, replicate
from symdiv.models.trajectories.families import DISCRETE
from symdiv.models.trajectories.model import Likelihood, Model, Parameters
from symdiv.models.trajectories.panel import Panel
from symdiv.models.trajectories.starts import EM_STEPS, NEWTON_STEPS, Start, interest

# By default there are this many starts, and if they disagree, as many for each class after the
# first, up to the most. That number is doubled and tripled until several reach the best optimum.
_STARTS, _MOST_STARTS, _SEVERAL = 20, 100, 3
# Below this share of a single class's variance, a search that settles has met rounding error.
_COLLAPSED = 1e-9
# In a large panel, starts begin on samples of about this many subjects, and this many share one.
# Then all go on to one sample that is this many times larger.
_SAMPLE, _SHARING, _LARGER = 1000, 5, 4
# In subjects times squared classes: the starts that one task runs, and those too few for threads.
_TASK, _BRIEF = 20_000, 40_000
_INLAND = 6  # the length of a zero part's coordinates from which a search can still turn back


class Solution(NamedTuple):
    """The best optimum, and the log-likelihood that each start reached, which is NaN if none."""

    theta: Array
    loglik: float
    status: int
    reached: Array
    single: Array  #: the optimum of one class

    @property
    def converged(self) -> bool:
        """Whether this is an optimum, which may be at infinity."""
        return self.status != Status.STALLED

    @property
    def recurrences(self) -> int:
        """The number of starts that reached it."""
        return int((abs(self.reached - self.loglik) <= tolerance(self.loglik)).sum())


def tolerance(loglik: Any) -> Any:
    """Return the difference below which two searches count as having found one optimum."""
    return 1e-9 * abs(loglik) + 1e-6


class Search:
    """The subjects that have a weight, identical ones merged, and their weights of order one."""

    def __init__(self, model: Model, panel: Panel, classes: int):
        panel = panel.reweighted(panel.weights)
        panel = panel.merged() if model.family in DISCRETE else panel.grouped()
        self.model, self.classes, self.unit = model, classes, float(panel.weights.mean())
        self.panel = panel._replace(weights=panel.weights / self.unit)
        self.likelihood = model.likelihood(self.panel)

    def explore(
        self, starts: int | None, seed: Any, workers: int | None, known: Sequence[Array] = ()
    ) -> Solution:
        """Search from random starts, and from any `known` points."""
        single = _finish(self.likelihood, 1, self.model.start())
        ratios = self.model.variance_ratios(single.x)
        if self._status(single) == Status.STALLED and (ratios < _COLLAPSED / 10).any():
            time = self.panel.times[ratios.argmin()]
            raise ValueError(
                f"the outcomes at time {time:g} have no variance of their own: they are constant, "
                "too few, or determined by those at other times"
            )
        if self.classes == 1:
            return self._best([single], single.x)
        found = [_finish(self.likelihood, self.classes, theta) for theta in known]
        rng, done = np.random.default_rng(seed), 0
        usual = min(_STARTS * (self.classes - 1), _MOST_STARTS)
        for total in [starts] if starts else sorted({_STARTS, usual, 2 * usual, 3 * usual}):
            found += self._round(single.x, total - done, rng, workers)
            best, done = self._best(found, single.x), total
            if best.recurrences >= (total if total < usual else _SEVERAL):
                break
        return best

    def resume(self, earlier: Solution) -> Solution:
        """Search from an optimum for other data, which may have had a zero part at infinity."""
        points, inland = [earlier.theta], self.model.unpack(earlier.theta.copy())
        zero = inland.own[:, self.panel.mean.shape[1] :]
        if ((lengths := np.linalg.norm(zero, axis=1, keepdims=True)) > _INLAND).any():
            zero *= _INLAND / np.maximum(lengths, _INLAND)
            points.append(inland.packed())
        best = self._best(
            [_finish(self.likelihood, self.classes, x) for x in points], earlier.single
        )
        return best._replace(reached=np.array([best.loglik if best.converged else np.nan]))

    def _round(
        self, single: Array, count: int, rng: np.random.Generator, workers: int | None
    ) -> list[Optimum]:
        samples = self._samples(single, _SAMPLE, math.ceil(count / _SHARING), rng)
        start = partial(_start, self.model, samples, self.model.unpack(single), self.classes)
        work = len(samples[0].weights) * self.classes**2
        threads = 1 if work * count < _BRIEF else workers
        batch = math.ceil(_TASK / work)
        found = replicate(start, count, seed=rng, workers=threads, batch=batch, unit="start")
        if samples[0] is self.likelihood:
            return found
        # A larger sample rids them cheaply of optima that only a small one has.
        [larger] = self._samples(single, _LARGER * _SAMPLE, 1, rng)
        if larger is not self.likelihood:
            found = self._carry(found, larger, workers)
        return self._carry(found, self.likelihood, workers)

    def _carry(self, found: list[Optimum], to: Likelihood, workers: int | None) -> list[Optimum]:
        """Search on from each optimum. Those that agree need only one search between them."""
        points = {f"{each.value:.6f}": each.x for each in found}
        tasks = [partial(_finish, to, self.classes, x) for x in points.values()]
        finished = dict(zip(points, gather(tasks, workers, "optimum"), strict=True))
        return [finished[f"{each.value:.6f}"] for each in found]

    def _samples(
        self, single: Array, size: int, count: int, rng: np.random.Generator
    ) -> list[Likelihood]:
        """Draw weighted samples that are rich in unusual subjects, or keep a small panel whole."""
        size = max(size, size * self.classes * len(single) // 100)  # grows with the parameters
        weights = self.panel.weights
        if len(weights) <= 2 * size:
            return [self.likelihood]
        pointwise = self.likelihood.compiled(1).pointwise_at(single)
        chances = np.minimum(size * interest(self.likelihood, pointwise), 1)
        scaled = weights / chances * chances.sum() / len(weights)
        drawn = (scaled * (rng.random(len(weights)) < chances) for _ in range(count))
        return [self.model.likelihood(self.panel.reweighted(each)) for each in drawn]

    def _best(self, found: Sequence[Optimum], single: Array) -> Solution:
        """Prefer any optimum to a search that failed, whose likelihood may have no bound."""
        values = self.unit * np.array([each.value for each in found])
        statuses = np.array([self._status(each) for each in found])
        reached = np.where(statuses == Status.STALLED, np.nan, values)
        ranked = values if np.isnan(reached).all() else reached
        place = int(np.nan_to_num(ranked, nan=-np.inf).argmax())
        theta = self._ordered(found[place].x)
        return Solution(theta, float(values[place]), int(statuses[place]), reached, single)

    def _status(self, optimum: Optimum) -> Status:
        if optimum.status == Status.FLAT and self.model.family not in DISCRETE:
            collapsed = self.model.variance_ratios(optimum.x).min() < _COLLAPSED
            return Status.STALLED if collapsed else Status.FLAT
        return optimum.status

    def _ordered(self, theta: Array) -> Array:
        """Put the classes in order of their mean outcome over all the rows."""
        panel = self.panel
        sizes = np.bincount(panel.cells, panel.weights[panel.units], len(panel.mean))
        levels = (sizes / sizes.sum()) @ self.model.means(theta, panel)
        return self.model.unpack(theta).of_classes(np.argsort(levels, kind="stable")).packed()


def _start(
    model: Model,
    samples: Sequence[Likelihood],
    single: Parameters,
    classes: int,
    rng: np.random.Generator,
) -> Optimum:
    optimum = Start(model, samples[int(rng.integers(len(samples)))], single, classes).run(rng)
    return optimum._replace(information=np.empty(0))


def _finish(likelihood: Likelihood, classes: int, theta: Array) -> Optimum:
    mixture, theta = likelihood.compiled(classes), theta.copy()
    mixture.climb(theta, EM_STEPS)
    return mixture.finish(theta, NEWTON_STEPS)
