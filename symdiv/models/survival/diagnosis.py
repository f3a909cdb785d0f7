"""Find the features that keep a fit from having one finite optimum."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from symdiv.models.survival._newton import COLLINEARITY_TOLERANCE
from symdiv.models.survival._sample import Sample
from symdiv.models.survival.knots import sum_over_ranges
from symdiv.models.survival.outcome import Array, Places

_ROUNDS = 200
_SLACK = 1e-9


def describe_collinearity(sample: Sample, names: Sequence[str]) -> str:
    """Name the first feature that those before it determine."""
    gram = sample.gram + np.tril(sample.gram, -1).T
    scales = np.sqrt(np.diag(gram))
    if not scales.all():
        name = names[int(scales.argmin())]
        where = "among the subjects at risk" if sample.knots.strata is None else "in each stratum"
        return f"{name} is constant {where}, so collinear with the baseline"
    correlation = gram / np.outer(scales, scales)
    residual, pivots = correlation.copy(), []
    for j in range(len(gram)):
        pivots.append(residual[j, j])
        if pivots[-1] <= COLLINEARITY_TOLERANCE:
            break
        residual[j:, j:] -= np.outer(residual[j:, j], residual[j, j:] / pivots[-1])
    j = int(np.argmin(pivots))
    weights = abs(np.linalg.solve(correlation[:j, :j], correlation[:j, j]))
    others = ", ".join(compress(names, weights > 1e-6 * weights.max()))
    return f"{names[j]} is collinear with {others}; drop one of them"


def find_separation(sample: Sample, features: Places, ties_compete: bool) -> Places | None:
    """Return some of `features` that separate the data, or None if none do.

    They do if a combination of them is never lower for a subject with an event than for one who is
    seen to outlive it (or, if `ties_compete`, has the event at the same time), and is sometimes
    higher. The likelihood then rises for ever along that combination. This linear program has a
    constraint for each pair of subjects, so it adds only those that its last solution broke. It
    minimises the 1-norm, to name few features.
    """
    from scipy.optimize import linprog

    z, outcome = sample.design[features].T, sample.outcome.take(sample.order)
    starts, stops, reached = sample.knots.locate(outcome)
    stops, size = reached if ties_compete else stops, len(sample.knots.times)
    rivals = sum_over_ranges(starts, stops, None, size)
    events = np.flatnonzero(outcome.event & (rivals[reached] > 0))
    if not (len(events) and len(features)):
        return None
    at = reached[events]
    rival_means = [sum_over_ranges(starts, stops, column, size)[at] / rivals[at] for column in z.T]
    lead = z[events].mean(axis=0) - np.mean(rival_means, axis=1)
    if not lead.any():
        return None

    limits = -lead[None] / abs(lead).max()  # the mean lead must be positive
    for _ in range(_ROUNDS):
        solution = linprog(
            np.ones(2 * len(features)),
            np.hstack([limits, -limits]),
            -np.eye(1, len(limits))[0],
            options={"primal_feasibility_tolerance": _SLACK / 10},
        )
        if not solution.success:
            return None
        direction = np.subtract(*np.split(solution.x, 2))
        gaps = z[_highest_over_ranges(starts, stops, z @ direction, size)[at]] - z[events]
        gaps /= np.maximum(abs(gaps).max(axis=1, keepdims=True), np.finfo(float).tiny)
        breaches = gaps @ direction
        broken = np.flatnonzero(breaches > _SLACK * abs(direction).max())
        if not len(broken):
            return features[abs(direction) > _SLACK * abs(direction).max()]
        worst = broken[np.argsort(-breaches[broken])[: 4 * len(features)]]
        limits = np.vstack([limits, gaps[worst]])
    return None


def _highest_over_ranges(starts: Places, stops: Places, scores: Array, size: int) -> Places:
    """Return at each knot the row with the highest score whose range (start, stop] holds it.

    A range is two blocks whose length is a power of 2, and each block hands down to its halves.
    """
    order = np.argsort(scores)
    starts, stops = starts[order] + 1, stops[order] + 1
    powers, best = np.frexp(stops - starts)[1] - 1, np.zeros(size, np.intp)
    for power in range(powers.max(), -1, -1):
        length, ranks = 1 << power, np.flatnonzero(powers == power)
        best[length:] = np.maximum(best[length:], best[:-length])
        np.maximum.at(best, starts[ranks], ranks)
        np.maximum.at(best, stops[ranks] - length, ranks)
    return order[best]
