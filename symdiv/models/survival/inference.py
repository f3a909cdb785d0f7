"""Tests of a fit's coefficients, and of its link."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from symdiv.models.survival.algebra import invert, multiply, pool
from symdiv.models.survival.estimator import Estimator
from symdiv.models.survival.influence import FullInfluence
from symdiv.models.survival.model import Model
from symdiv.models.survival.outcome import Array
from symdiv.models.survival.shape import shape_of

#: A label, a χ² statistic and its degrees of freedom.
Test = tuple[str, float, int]


def chi_square_table(tests: Any, label: str) -> pd.DataFrame:
    """Return some tests with their p-values."""
    table = pd.DataFrame(list(tests), columns=[label, "statistic", "df"]).set_index(label)
    table = table.astype({"statistic": float, "df": int})
    return table.assign(p=chdtrc(table["df"], table["statistic"]))


def _quadratic(values: Array, covariance: Array) -> float:
    """Return the squared length of `values` in standard errors, or NaN if those are degenerate."""
    return float(values @ invert(covariance) @ values)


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
        score = _quadratic(*_score(model, influence.scores, influence.information))
    wald = _quadratic(model.coef * model.scales, model.covariance)
    tests = [("likelihood ratio", ratio, count), ("Wald", wald, count), ("score", score, count)]
    return tests[model.errors != "ordinary" :]


def _score(model: Model, scores: Array, information: Array) -> tuple[Array, Array]:
    """Return the total of some scores, and its variance.

    Away from the optimum, only a smooth concave likelihood has a curvature that can serve as that.
    """
    outcome, shape = model.cohort.outcome, shape_of(model.estimator.link)
    total = scores @ outcome.case_weights
    if model.errors == "sandwich":
        pooled = pool(outcome, scores)
        return total, multiply(pooled, pooled.T)
    concave = shape.log_concave and not shape.kinked and outcome.entry is None
    if concave or model.estimator.method == "partial":
        return total, information
    return total, multiply(scores * outcome.case_weights, scores.T)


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
    law, positions = model.estimator.link.law, influence.levels + np.average(effects, None, weights)
    clock, speed, ends = law.cdf(positions), law.pdf(positions), (influence.below, influence.above)
    z = z - ((np.average(model.cohort.matrix, 0, weights) - model.centres) / model.scales)[:, None]
    lower, upper = (np.vstack([z, z * clock[knots]]) for knots in ends)
    early, late = (np.vstack([0 * z, z * speed[knots]]) for knots in ends)
    _, information, scores = influence.project(lower, upper, (early, late))

    shares = multiply(information[count:, :count], influence.inverse)
    left = information[count:, count:] - multiply(shares, information[:count, count:])
    total, variance = _score(model, scores[count:] - multiply(shares, scores[:count]), left)
    # With one finite level there is no time for an effect to drift in, and only rounding is left.
    void = abs(left.diagonal()) < 1e-9 * influence.information.diagonal()
    total[void], along = np.nan, (model.coef * model.scales)[None]
    return [
        ("(link)", _quadratic(along @ total, along @ variance @ along.T), 1),
        *_by_term(model, total, variance),
        ("(all terms)", _quadratic(total, variance), count),
    ]
