"""What is measured of each subset's fit, and the ranks and weights that follow."""

import numpy as np
from numpy.typing import NDArray

from symdiv.divergence import Link
from symdiv.models.survival.outcome import Outcome
from symdiv.selection.enumeration import Members
from symdiv.selection.fitting import STATUSES, Fits, fit_batch, map_batches
from symdiv.selection.study import Array, Places, Study

Records = NDArray[np.void]

_FIGURES = ("effect", "information", "reverse", "loglik", "aic", "bic")
#: What is kept of each subset's fit. `status` is a place in STATUSES.
RECORD = np.dtype([*((name, "<f8") for name in _FIGURES), ("nobs", "<i4"), ("status", "i1")])
#: Each is a field of RECORD.
WEIGHTINGS = ("information", "reverse", "aic", "bic")


def blank_records(count: int) -> Records:
    """Return the records of subsets that could not be fitted."""
    blank = (*[np.nan] * len(_FIGURES), 0, STATUSES.index("too few events"))
    return np.full(count, np.array(blank, RECORD))


def measure_subsets(study: Study, members: Members, workers: int | None) -> Records:
    """Fit and measure each subset."""
    records, start = np.empty(len(members), RECORD), 0
    for batch in map_batches(_measure_batch, study, members, workers):
        records[start : (start := start + len(batch))] = batch
    return records


def _measure_batch(study: Study, members: Members) -> Records:
    records = blank_records(len(members))
    for fits in fit_batch(study, members):
        for name, values in _measure(study, fits).items():
            records[name][fits.places] = values
    return records


def _measure(study: Study, fits: Fits) -> dict[str, object]:
    points, shares = contrasts(study, fits.columns, fits.matrix, fits.outcome)
    # BLAS would start threads of its own, and round differently with their number.
    effects = np.einsum("sj,ji->si", fits.coefs, np.ascontiguousarray(points.T))
    effect = np.nan if study.point is None else effects[:, 0].copy()
    information, reverse = mean_divergences(study.link, study.order, effects, shares)

    weights = fits.outcome.case_weights
    size = total = weights.sum()
    if (weights % 1).any():  # sampling weights, whose scale means nothing: Kish's effective size
        size = total**2 / np.square(weights).sum()
    deviance, count = -2 * size / total * fits.logliks, fits.included.sum(axis=1)
    return {
        "effect": effect,
        "information": information,
        "reverse": reverse,
        "loglik": fits.logliks,
        "aic": deviance + 2 * count,
        "bic": deviance + np.log(size) * count,
        "nobs": len(weights),
        "status": fits.statuses,
    }


def contrasts(
    study: Study, columns: Places | slice, matrix: Array, outcome: Outcome
) -> tuple[Array, Array]:
    """Return the points that information is averaged over, less the null's, and their shares."""
    shares = outcome.case_weights / outcome.case_weights.sum()
    if study.origin is not None:
        origin = study.origin[columns]
    elif study.point is None:
        return centre(matrix, outcome), shares
    else:
        origin = mean_features(matrix, outcome, None)
    if study.point is None:
        return matrix - origin, shares
    return (study.point[columns] - origin)[None], np.ones(1)


def centre(matrix: Array, outcome: Outcome) -> Array:
    """Subtract from each row the mean of its stratum: the baselines absorb all else."""
    return matrix - mean_features(matrix, outcome, outcome.strata)


def mean_features(matrix: Array, outcome: Outcome, wanted: Places | None) -> Array:
    """Return the mean row of each `wanted` stratum, or of all rows if there are no strata."""
    weights, strata = outcome.case_weights, outcome.strata
    if strata is None or wanted is None:
        return np.einsum("i,ij->j", weights / weights.sum(), matrix)
    shares = weights / np.bincount(strata, weights)[strata]
    means = np.zeros((max(strata.max(), wanted.max()) + 1, matrix.shape[1]))
    np.add.at(means, strata, shares[:, None] * matrix)
    return means[wanted]


def has_directions(link: Link, order: float) -> bool:
    """Return whether K(f_θ : f_0) and K(f_0 : f_θ) may differ."""
    return not link.symmetric and order != 0.5


def mean_divergences(
    link: Link, order: float, effects: Array, shares: Array
) -> tuple[Array, Array | float]:
    """Return the mean K(f_θ : f_0) of each row of `effects`, and the reverse or else NaN.

    The effects are overwritten.
    """

    def mean(values: Array) -> Array:
        return np.einsum("si,i->s", link.renyi_at_effects(values, order), shares)

    reverse = mean(-effects) if has_directions(link, order) else np.nan  # shift both by -θ
    return mean(effects), reverse


def rank_values(values: Array) -> Array:
    """Return 1 for the largest value. Equal values share the better rank, and NaN has none."""
    order = np.argsort(-values)
    ranks = np.empty(len(values))
    ranks[order] = 1 + np.searchsorted(-values[order], -values[order])
    return np.where(np.isnan(values), np.nan, ranks)


def weigh(records: Records, weighting: str, common: int) -> Array:
    """Return weights that sum to 1 over the subsets that were fitted, and NaN for the others.

    All are NaN if the total information is zero or infinite, or if likelihoods cannot be compared
    because a subset has more than the `common` rows.
    """
    values = records[weighting]
    if weighting in ("aic", "bic"):
        if (records["nobs"][records["status"] == 0] != common).any():
            return np.full(len(records), np.nan)
        values = np.exp((np.fmin.reduce(values) - values) / 2)
    total = np.nansum(values)
    return values / (total if 0 < total < np.inf else np.nan)
