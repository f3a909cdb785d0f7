"""Tests of a fit's coefficients, and of its link."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from symdiv.models.survival.estimator import Estimator
from symdiv.models.survival.influence import FullInfluence, Influence
from symdiv.models.survival.model import Model
from symdiv.models.survival.outcome import Array

#: A label, a χ² statistic and its degrees of freedom.
Test = tuple[str, float, int]


def chi_square_table(tests: Any, label: str) -> pd.DataFrame:
    """Return some tests with their p-values."""
    table = pd.DataFrame(list(tests), columns=[label, "statistic", "df"]).set_index(label)
    table = table.astype({"statistic": float, "df": int})
    return table.assign(p=chdtrc(table["df"], table["statistic"]))


def _quadratic(values: Array, covariance: Array) -> float:
    """Return the squared length of `values` in standard errors, or NaN if those are degenerate."""
    variances = covariance.diagonal()
    if not (np.isfinite(covariance).all() and (variances > 0).all()):
        return np.nan
    scales = np.sqrt(variances)
    spreads, axes = np.linalg.eigh(covariance / scales / scales[:, None])
    return float(((values / scales) @ axes) ** 2 @ (1 / spreads)) if spreads[0] > 1e-14 else np.nan


def _by_term(model: Model, values: Array, covariance: Array) -> list[Test]:
    marks = (np.flatnonzero(model.cohort.owners == k) for k in range(len(model.cohort.terms)))
    return [
        (term, _quadratic(values[own], covariance[np.ix_(own, own)]), len(own))
        for term, own in zip(model.cohort.terms, marks, strict=True)
    ]


def term_tests(model: Model) -> list[Test]:
    """Return Wald's test of each term, given all the others."""
    return _by_term(model, model.coef * model.scales, model.covariance)


def global_tests(model: Model) -> list[Test]:
    """Test that all coefficients are zero. The likelihood ratio is χ² only with ordinary errors."""
    count, estimator = len(model.coef), model.estimator
    if not count:
        return []
    null = estimator.solve(model.sample.narrowed(np.arange(0)))
    ratio = score = np.nan
    if not np.isnan(null.levels).any():
        influence = estimator.influence(model.sample, np.zeros(count), null.levels)
        ratio = max(2 * (model.loglik - null.loglik), 0)
        score = _quadratic(
            *_score(influence, influence.scores, influence.information, model.errors)
        )
    wald = _quadratic(model.coef * model.scales, model.covariance)
    tests = [("likelihood ratio", ratio, count), ("Wald", wald, count), ("score", score, count)]
    return tests[model.errors != "ordinary" :]


def _score(
    influence: Influence, scores: Array, information: Array, errors: str
) -> tuple[Array, Array]:
    """Return the total of some scores, and its variance."""
    pooled = influence.pooled(scores)
    return pooled.sum(axis=1), information if errors == "ordinary" else pooled @ pooled.T


def link_tests(model: Model) -> list[Test]:
    """Return score tests of whether effects drift, as in G⁻¹(F) = h(t) + (β + γ u(t))'z.

    The clock u is the fitted F of a subject with the mean effect, so it does not depend on the
    scale of time.
    """
    if not len(model.coef):
        raise ValueError("without features every link fits alike, so there is nothing to check")
    if model.estimator.method != "mle":
        model = Model.fit(Estimator(model.estimator.link, "mle"), model.cohort, model.errors)
        if not model.converged:
            raise ValueError(
                "the check needs the fit by maximum likelihood, which did not converge"
            )
    influence, z, count = model.influence, model.sample.design, len(model.coef)
    assert isinstance(influence, FullInfluence)
    weights, effects = model.cohort.outcome.case_weights, model.effects(model.cohort.subjects)
    clock = model.estimator.link.law.cdf(influence.levels + np.average(effects, weights=weights))
    # Ends at infinity have no derivatives, so the clock there is arbitrary.
    z = z - ((np.average(model.cohort.matrix, 0, weights) - model.centres) / model.scales)[:, None]
    ends = (np.vstack([z, z * clock[knots]]) for knots in (influence.below, influence.above))
    _, information, scores = influence.project(*ends)

    shares = information[count:, :count] @ influence.inverse
    left = information[count:, count:] - shares @ information[:count, count:]
    total, variance = _score(
        influence, scores[count:] - shares @ scores[:count], left, model.errors
    )
    # With one finite level there is no time for an effect to drift in, and only rounding is left.
    void = left.diagonal() < 1e-9 * influence.information.diagonal()
    total[void], along = np.nan, (model.coef * model.scales)[None]
    return [
        ("(link)", _quadratic(along @ total, along @ variance @ along.T), 1),
        *_by_term(model, total, variance),
        ("(all terms)", _quadratic(total, variance), count),
    ]
