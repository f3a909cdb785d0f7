"""Where searches start. Later starts are tried only when earlier ones end doubtfully."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np
from scipy.special import logit

from symdiv.models.fitted import Array
from symdiv.models.regression.families import FAMILIES, LINKS
from symdiv.models.regression.problem import Problem, Solution

_SAMPLE = 2000  # the rows on which resistant fits are tried
_FEW_ROWS, _MOST_TILTS = 500, 8


def count_starts(problem: Problem) -> Iterator[Array]:
    """Yield starts that match the mean and the share of zeros, with no effect of any feature."""
    y, weights, main = problem.y, problem.weights, problem.parts[0]

    def average(values: Array) -> float:
        return float(values.sum() / len(y) if weights is None else weights @ values / weights.sum())

    def start(*levels: float) -> Array:
        theta = np.zeros(problem.size)
        for part, place, level in zip(problem.parts, problem.places, levels, strict=False):
            if part.intercept:
                theta[place.start] = level - (0 if part.offset is None else average(part.offset))
            else:
                rest = np.full(len(y), level) - (0 if part.offset is None else part.offset)
                theta[place] = part.regress(rest, weights)
        return theta

    mean = max(average(y), 1e-9)
    if problem.family == "binomial":
        share = mean / max(mean, 1 if problem.trials is None else average(problem.trials))
        yield start(LINKS[problem.link].forward(min(share, 1 - 1e-9)))
        return
    shift = 0.0  # what the spread of the offsets adds to the log of the mean
    if main.offset is not None:
        top = main.offset.max()
        shift = top - average(main.offset) + math.log(average(np.exp(main.offset - top)) + 1e-300)
    if FAMILIES[problem.family].regressions == 1:
        yield start(math.log(mean) - shift, 0.5)
        if problem.family == "negbin":
            yield start(math.log(mean) - shift, 3)
        return

    positive = min(max(average(np.sign(y)), 1e-9), 1 - 1e-3)
    rate = mean / positive
    for _ in range(5):
        rate = -mean / positive * math.expm1(-rate)  # the mean of a truncated Poisson
    if problem.roles[1] == "positive":
        yield start(math.log(rate) - shift, logit(1 - positive), 0.5)
        if problem.family == "hurdle-negbin":
            yield start(math.log(rate) - shift - 3, logit(1 - positive), 3)
        return
    yield start(math.log(rate) - shift, logit(min(max(1 - mean / rate, 0.05), 0.999)), 0.3)
    yield start(math.log(mean) - shift, -3, 1)
    yield start(math.log(rate) - shift, logit(1 - positive), 0.02)


def tilted_starts(solution: Solution) -> Iterator[Array]:
    """Yield starts that put the structural zeros at either end of each feature, in few rows.

    Few rows determine a zero part weakly, and each explanation of the zeros may be an optimum.
    """
    problem, part = solution.problem, solution.problem.parts[1]
    if part.columns is None or not part.intercept or len(problem.y) > _FEW_ROWS:
        return
    theta, first = next(count_starts(problem)), problem.places[1].start
    for j, feature in enumerate(part.columns[:_MOST_TILTS], first + 1):
        for slope in np.array([-2, 2]) / (feature.std() or 1):
            start = theta.copy()
            start[first], start[j] = theta[first] - 2 - slope * feature.mean(), slope
            yield start


def spread_starts(problem: Problem) -> Iterator[Array]:
    """Yield starts around the least-squares fit."""
    return _around(problem, problem.parts[0].least_squares(problem.y, problem.weights)[0])


def resistant_starts(solution: Solution) -> Iterator[Array]:
    """Yield starts around a fit to half the rows, if that is much closer to them than `solution`.

    Outliers among the features hold a heavy-tailed fit at a lesser optimum. So the first half has
    the most ordinary features, and each later one the least residuals: Rousseeuw's concentration.
    """
    problem, main = solution.problem, solution.problem.parts[0]
    rows = np.arange(len(problem.y)) if problem.weights is None else np.flatnonzero(problem.weights)
    if main.columns is None or len(rows) < 4 * len(main.names):
        return
    rows = rows[:: -(-len(rows) // max(_SAMPLE, 8 * len(main.names)))]
    y, sample, half = problem.y[rows], main.take(rows), (len(rows) + len(main.names)) // 2
    theta = solution.theta[: len(main.names)].copy()
    typical = np.partition(abs(y - sample.predict(theta)), half)[half]
    ranks = main.columns[:, rows].argsort().argsort()
    distances = abs(ranks - len(rows) / 2).max(axis=0)
    for _ in range(4):
        kept = distances <= np.partition(distances, half)[half]
        theta += sample.regress(y - sample.predict(theta), kept.astype(float))
        distances = abs(y - sample.predict(theta))
    if solution.failure or np.partition(distances, half)[half] < 0.7 * typical:
        yield from _around(problem, theta)


def _around(problem: Problem, theta: Array) -> Iterator[Array]:
    main, weights = problem.parts[0], problem.weights
    residuals = problem.y - main.predict(theta)
    unit = max(abs(residuals).max(), np.finfo(float).tiny)
    spread = math.log(np.average((residuals / unit) ** 2, weights=weights) + 1e-300) / 2
    spread = max(spread + math.log(unit), -700)
    robust = theta.copy()
    if main.intercept:
        robust[0] += median(residuals, weights)
    typical = 1.3 * median(abs(problem.y - main.predict(robust)), weights)
    narrow = math.log(typical) if typical else spread
    if problem.family == "student-t":
        yield np.append(robust, [narrow, 0.2])
        yield np.append(theta, [spread, 0.02])
        return
    yield np.append(robust, [narrow - 0.2, spread + 0.4, 0.8])
    yield np.append(robust, [narrow, spread + 1.2, 3])
    yield np.append(robust, [narrow - 1.2, spread + 0.1, -1.5])
    # With outliers of several sizes, the narrow component may take in the lesser ones.
    if (wide := np.quantile(abs(problem.y - main.predict(robust)), 0.9)) > 5 * typical:
        yield np.append(robust, [math.log(wide), spread + 1.2, 3])


def median(values: Array, weights: Array | None) -> float:
    """Return the lower median of values with frequencies."""
    if weights is None:
        return float(np.partition(values, middle := (len(values) - 1) // 2)[middle])
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))
