"""Intervals cover, and tests keep their size, in seeded simulations.

Each check allows three standard errors of its own simulation.
"""

import numpy as np
import pytest
from cohorts import BETA, LAWS, baseline, study

import symdiv as sd

POINT = np.array([0.5, 1])


def assert_rate(hits, rate=0.95):
    hits = np.array(hits)
    assert abs(hits.mean(axis=0) - rate).max() < 3 * np.sqrt(rate * (1 - rate) / len(hits))


def covers(table, truth):
    return (table["low"].to_numpy() <= truth) & (truth <= table["high"].to_numpy())


def scores(fit, truth=BETA):
    """Return the errors in standard errors, without the cost of a table."""
    return (fit._coef - truth) * fit._scales / np.sqrt(fit._scaled_cov.diagonal())


@pytest.mark.parametrize(
    ("design", "link", "options"),
    [
        ("right", "laplace", {}),
        ("right", "cauchy", {}),
        ("ties", "po", {}),
        ("ties", "ph", {"errors": "sandwich"}),
        ("truncated", "po", {}),
        ("truncated", "po", {"method": "partial"}),
        ("left", "probit", {}),
        ("interval", "po", {}),
    ],
)
def test_coefficients(design, link, options):
    rng = np.random.default_rng(1)
    fits = (sd.fit_survival_arrays(**study(design, 250, rng, link), **options) for _ in range(300))
    assert_rate([abs(scores(fit)) < 1.96 for fit in fits])


def test_clusters_under_heavy_ties():
    """A shared normal error leaves the probit model true for each row."""
    rng, robust, ordinary = np.random.default_rng(2), [], []
    cluster = np.arange(600) // 6
    for _ in range(300):
        x = rng.normal(size=100)[cluster]
        errors = (rng.normal(size=100)[cluster] + rng.normal(size=600)) / np.sqrt(2)
        grade = np.digitize(errors - 0.5 * x, [-0.7, 0.5])
        for hits, options in ((robust, {"cluster": cluster}), (ordinary, {})):
            fit = sd.fit_survival_arrays(x, grade, link="probit", **options)
            hits.append(abs(scores(fit, 0.5)) < 1.96)
    assert_rate(robust)
    assert np.mean(ordinary) < 0.85


@pytest.mark.parametrize(
    ("design", "link", "method"), [("truncated", "po", "partial"), ("right", "probit", "mle")]
)
def test_curves_quantiles_and_the_link_check(design, link, method):
    rng, law, hits = np.random.default_rng(3), LAWS[link], []
    early, late = law.sf(baseline(np.array([0.5, 1.2])) + POINT @ BETA)
    median = np.exp(np.arcsinh(-POINT @ BETA))
    for _ in range(200):
        fit = sd.fit_survival_arrays(**study(design, 250, rng, link), method=method)
        hits.append(
            np.r_[
                covers(fit.predict_survival(POINT, 1.2), late),
                covers(fit.predict_survival(POINT, 1.2, given=0.5), late / early),
                covers(fit.predict_quantiles(POINT), median),
                fit.check_link()["p"].iloc[0] > 0.05,
            ]
        )
    assert_rate(hits)


@pytest.mark.parametrize(("true", "fitted"), [("po", "ph"), ("ph", "po"), ("ph", "cauchy")])
def test_the_link_check_finds_a_wrong_link(true, fitted):
    data = study("right", 3000, np.random.default_rng(4), true, 1.5 * BETA) | {"link": fitted}
    assert sd.fit_survival_arrays(**data).check_link().loc["(link)", "p"] < 1e-6
