"""Default settings reach the best optima that other programs found."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.mixture import GaussianMixture

import symdiv as sd

KEYS = {"zip": "zip", "hurdle-poisson": "hurdle", "two-part": "twopart"}


@pytest.fixture(scope="module")
def references(data_folder):
    return json.loads((data_folder / "model-references.json").read_text())


def growth(data, classes, membership=None):
    return sd.fit_trajectories("y ~ t + I(t**2)", data, "id", "t", classes, membership=membership)


@pytest.mark.parametrize(
    ("key", "classes", "membership"),
    [("one_class", 1, None), ("no_cov", 2, None), ("cov", 2, "male+age10+dpca+hepato+edema")],
)
def test_growth_mixtures(bilirubin, references, key, classes, membership):
    fit, expected = growth(bilirubin, classes, membership), references["pbc4"][key]
    assert (fit.nparams, fit.nobs, fit.dropped) == (expected["k"], expected["n"], 210)
    assert (fit.converged, fit.flags) == (True, ())
    assert fit.loglik == pytest.approx(expected["loglik"], abs=1e-8)
    assert_allclose(fit.coef, expected["beta"], atol=1e-6)
    assert_allclose(fit.membership.to_numpy()[1:].ravel(), expected["gamma"], atol=1e-6)
    assert_allclose(fit.outcome_cov, expected["omega"], atol=1e-6)
    assert_allclose(fit.shares, expected["class_share"], atol=1e-6)


def test_the_mean_of_the_pseudoclass_ratio(bilirubin, references):
    fits = growth(bilirubin, 2, "male+age10+dpca+hepato+edema"), growth(bilirubin, 2)
    wider, narrower = ((fit.posterior * fit.class_loglik).to_numpy().sum() for fit in fits)
    expected = references["pbc4"]["pseudoclass_sum_llr"]["exact_mean"]
    assert wider - narrower == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("classes", [1, 2, 3])
@pytest.mark.parametrize("family", KEYS)
def test_mixtures_with_zeros(visits, references, family, classes):
    fit = sd.fit_trajectories("y ~ t + I(t**2) | t", visits, "id", "t", classes, family)
    expected = references["rwm498"][KEYS[family]][f"K{classes}"]
    assert (fit.nparams, fit.flags) == (expected["k"], ())
    assert fit.loglik == pytest.approx(expected["loglik"], abs=1e-8)
    order = np.argsort(-fit.shares.to_numpy())
    assert_allclose(fit.shares.iloc[order], expected["weights"], atol=1e-6)
    coef = np.hstack([expected["trajectory"], expected["zero_logit"]])
    assert_allclose(fit.coef.iloc[order], coef, atol=2e-5)
    if family == "two-part":
        assert_allclose(fit.outcome_cov, np.diag(expected["wave_variances"]), rtol=1e-6)


@pytest.mark.parametrize("family", KEYS)
def test_six_classes(visits, references, family):
    fit = sd.fit_trajectories("y ~ t + I(t**2) | t", visits, "id", "t", 6, family)
    assert fit.converged
    assert fit.loglik > references["rwm498"][KEYS[family]]["K6"]["loglik"] - 1e-6
    assert 3 <= fit.recurrences == fit.optima.starts[0] < fit.starts == fit.optima.starts.sum()
    assert fit.predict(kind="classes").mean().is_monotonic_increasing

    # In the references, a zero logit of these two diverges, and one class has two people.
    notes, unknown = " ".join(fit.flags), fit.table.se.isna()
    assert ("boundary" in notes) == (family != "zip")
    assert ("Class 6 is tiny: 2.0 subjects" in notes) == (family == "two-part")
    assert {part for part, _ in unknown.index[unknown]} == (
        set() if family == "zip" else {"class 6 zero"}
    )


def test_complete_cases_against_a_tied_gaussian_mixture(bilirubin):
    wide = bilirubin.pivot(index="id", columns="t", values="y").dropna()
    fit = sd.fit_trajectories("y ~ 0 + C(t)", bilirubin[bilirubin.id.isin(wide.index)], "id", "t")
    options = {"covariance_type": "tied", "reg_covar": 0, "tol": 1e-13, "max_iter": 1000}
    peer = GaussianMixture(2, means_init=fit.coef.round(1), random_state=0, **options).fit(wide)
    assert fit.loglik == pytest.approx(peer.score(wide) * len(wide), abs=1e-8)
    assert_allclose(fit.outcome_cov, peer.covariances_, atol=1e-5)
    assert_allclose(fit.posterior.loc[wide.index], peer.predict_proba(wide), atol=1e-4)
