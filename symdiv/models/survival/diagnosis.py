"""Find the features that keep a fit from having one finite optimum."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from symdiv.models.survival._newton import COLLINEARITY_TOLERANCE
from symdiv.models.survival._sample import Sample

_ROUNDS = 200
_SLACK = 1e-9


def describe_collinearity(sample: Sample, names: Sequence[str]) -> str:
    """Name the first feature that those before it determine."""
    gram = sample.gram + np.tril(sample.gram, -1).T
    scales = np.sqrt(np.diag(gram))
    if not scales.all():
        name = names[int(scales.argmin())]
        return f"{name} is constant among the subjects at risk, so collinear with the baseline"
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


def find_separation(
    sample: Sample, features: NDArray[np.intp], ties_compete: bool
) -> NDArray[np.intp] | None:
    """Return some of `features` that separate the data, or None if none do.

    They do if a combination of them is never lower for a subject with an event than for one who
    outlives it (or, if `ties_compete`, has the event at the same time), and is sometimes higher.
    The likelihood then rises for ever along that combination. This linear program has a constraint
    for each pair of subjects, so it adds only those that its last solution broke. It minimises the
    1-norm, to name few features.
    """
    from scipy.optimize import linprog

    z = sample.design[features].T
    starts, deaths = sample.first[:-1], sample.deaths
    times = np.repeat(np.arange(sample.times), np.diff(sample.first))
    rivals = starts[times] + (0 if ties_compete else deaths[times])  # each row's first rival
    rows = np.arange(sample.rows)
    events = np.flatnonzero((rows < (starts + deaths)[times]) & (rivals < sample.rows))
    rivals = rivals[events]
    rival_means = np.cumsum(z[::-1], axis=0)[::-1][rivals] / (sample.rows - rivals)[:, None]
    lead = np.mean(z[events] - rival_means, axis=0)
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
        scores = z @ direction
        highest = np.maximum.accumulate(scores[::-1])[::-1]
        holders = np.minimum.accumulate(np.where(scores == highest, rows, sample.rows)[::-1])[::-1]
        gaps = z[holders[rivals]] - z[events]
        gaps /= np.maximum(abs(gaps).max(axis=1, keepdims=True), np.finfo(float).tiny)
        breaches = gaps @ direction
        broken = np.flatnonzero(breaches > _SLACK * abs(direction).max())
        if not len(broken):
            return features[abs(direction) > _SLACK * abs(direction).max()]
        worst = broken[np.argsort(-breaches[broken])[: 4 * len(features)]]
        limits = np.vstack([limits, gaps[worst]])
    return None
