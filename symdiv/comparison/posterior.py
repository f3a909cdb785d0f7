"""The divergence averaged over a posterior, for laws of any form."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from symdiv.comparison.divergence import total_kl
from symdiv.comparison.grids import grid_of
from symdiv.comparison.projection import project
from symdiv.comparison.sources import as_model, frequencies
from symdiv.comparison.statistic import StatisticDivergence, averaged
from symdiv.divergence.pairs.adapters import as_distribution
from symdiv.models.parallel import gather


def posterior_kl(
    draws: Any, fitted: Any, *, weights: Any = None, workers: int | None = None
) -> StatisticDivergence:
    """Average the divergence from the reference to the fitted model over a posterior.

    No law need be normal. For one observation of one law, which may be a statistic's exact law,
    the result has the weighted posterior predictive p-value too.

    Parameters
    ----------
    draws : distribution
        The reference's law at each posterior draw, of shape (draws,) or (draws, rows).
    fitted : distribution, RegressionFit or str
        The fitted law, or each row's; or a fit, which gives those and its weights. With the name of
        a family, each draw is compared with its own projection, as Goutis and Robert proposed.
    weights : float or array_like, optional
        How many times each row was observed. For one law, this is the sample size.
    workers : int, optional
        The threads that find projections.

    Examples
    --------
    >>> import symdiv as sd
    >>> means = sd.distribution("poisson", mean=[1.9, 2.0, 2.1])
    >>> round(sd.posterior_kl(means, sd.distribution("poisson", mean=2), weights=600).kl, 3)
    1.0
    """
    laws = as_distribution(draws)
    if len(laws.shape) not in (1, 2) or 0 in laws.shape:
        raise ValueError(f"draws must have shape (draws,) or (draws, rows), not {laws.shape}")
    laws = laws[:, None] if len(laws.shape) == 1 else laws
    if isinstance(fitted, str):
        if laws.shape[1] > 1:
            raise ValueError("draws can be projected on a family only if they have one law each")
        tasks = [partial(_projected, laws[k, 0], fitted) for k in range(laws.shape[0])]
        size = frequencies(weights, max(np.size(weights), 1)).sum()
        return averaged(size * np.array(gather(tasks, workers, "draw")))
    if hasattr(fitted, "structure"):
        model = as_model(fitted)
        if model.laws is None or weights is not None:
            raise ValueError("a fit must have independent rows, and gives its own weights")
        fitted, weights = model.laws, model.weights
    target = as_distribution(fitted)
    sizes = {laws.shape[1], *target.shape, *np.shape(weights)} - {1}
    if len(sizes) > 1 or len(target.shape) > 1:
        raise ValueError(f"draws, fitted and weights differ in their rows: {sorted(sizes)}")
    counts = frequencies(weights, max(sizes, default=1))
    found = averaged(total_kl(laws, target, counts))
    if counts.tolist() != [1] or not hasattr(target, "cdf"):
        return found
    grid = grid_of(laws[:, 0])
    return replace(found, wppp=float(grid.expect(target.cdf(grid.outcomes)).mean()))


def _projected(law: Any, family: str) -> float:
    return project(law, family).kl
