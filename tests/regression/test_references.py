"""Default settings reproduce the stored fits of R and SciPy."""

import numpy as np
import pytest

import symdiv as sd

FAMILIES = {
    "poisson": "poisson",
    "nb": "negbin",
    "zip": "zip",
    "zinb": "zinb",
    "hurdle_poisson": "hurdle-poisson",
    "hurdle_nb": "hurdle-negbin",
}


def vuong(first, second):
    ratios = first.pointwise_loglik - second.pointwise_loglik
    return ratios.sum() / np.sqrt(len(ratios)) / ratios.std(ddof=1)


def test_nhanes(references):
    expected, data = references["nhanes"], sd.datasets.load_nhanes()
    nb, zp = (sd.fit("y ~ 1", data, family, weights="count") for family in ("negbin", "zip"))
    assert nb.nobs == 10117
    assert [nb.loglik, nb.aic, zp.loglik, zp.aic] == pytest.approx(
        [expected[key] for key in ("nb_loglik", "nb_aic", "zip_loglik", "zip_aic")], abs=1e-9
    )
    mean, odds = np.exp(zp.coef)
    assert [
        np.exp(nb.coef["Intercept"]),
        nb.ancillary["size"],
        mean,
        odds / (1 + odds),
    ] == pytest.approx(
        [expected[key] for key in ("nb_mu", "nb_size", "zip_lambda", "zip_pi_zero")], rel=1e-11
    )
    assert 10117 * np.exp(zp.pointwise_loglik) == pytest.approx(expected["expected_zip"], rel=1e-10)


@pytest.mark.parametrize("name", FAMILIES)
def test_biochemists(name, references, read):
    expected, data = references["biochemists"]["models"][name], read("biochemists")
    by_arrays = sd.fit_arrays(data.drop(columns="art"), data["art"], FAMILIES[name])
    for fit in (sd.fit("art ~ .", data, FAMILIES[name]), by_arrays):
        assert (fit.converged, fit.boundary, fit.nparams) == (True, (), expected["k"])
        assert [fit.loglik, fit.aic] == pytest.approx(
            [expected["loglik"], expected["aic"]], abs=1e-8
        )
        assert fit.coef.to_numpy() == pytest.approx(list(expected["coef"].values()), abs=1e-5)
        assert fit.ancillary.get("size") == pytest.approx(expected["size"], abs=1e-5)
        tolerance = 1e-5 if name in ("poisson", "nb") else 5e-4  # pscl's Hessian is numerical
        assert fit.se.to_numpy() == pytest.approx(list(expected["se"].values()), rel=tolerance)


def test_pointwise_logliks_give_the_vuong_statistics(references, read):
    fits = {k: sd.fit("art ~ .", read("biochemists"), family) for k, family in FAMILIES.items()}
    for pair, expected in references["biochemists"]["vuong"].items():
        statistic = vuong(*map(fits.get, pair.split("_vs_")))
        assert statistic == pytest.approx(expected["correct_df"]["raw"], abs=1e-5)


@pytest.mark.parametrize("unit", ["herd", "obs"])
def test_cbpp(unit, references, read):
    data, fits = read("cbpp").rename_axis("obs").reset_index(), []
    for link in ("logit", "probit"):
        expected = references["cbpp"][f"{unit}_{link}"]
        formula = f"cbind(incidence, size - incidence) ~ C(period) + (1 | {unit})"
        fits.append(fit := sd.fit(formula, data, "binomial", link=link))
        assert (fit.converged, fit.nparams) == (True, 5)
        assert fit.loglik == pytest.approx(expected["loglik_full"], abs=1e-6)
        assert [*fit.coef, *fit.ancillary] == pytest.approx(
            [*expected["beta"], expected["sd"]], abs=1e-5
        )
        assert fit.se.to_numpy() == pytest.approx(expected["se"], abs=1e-5)
    if unit == "herd":
        assert vuong(*fits) == pytest.approx(references["cbpp"]["herd_vuong"]["raw"], abs=1e-5)


@pytest.mark.parametrize("link", ["logit", "probit"])
@pytest.mark.parametrize("correlation", ["independence", "exchangeable", "ar1"])
def test_ohio(link, correlation, references, read):
    expected = references["ohio"][f"{link}_{correlation}"]
    fit = sd.fit_gee(
        "resp ~ age + smoke",
        read("ohio").sample(frac=1, random_state=1),
        groups="id",
        link=link,
        correlation=correlation,
        waves="age" if correlation == "ar1" else None,
    )
    assert [*fit.coef, *fit.se] == pytest.approx(
        [*expected["beta"], *expected["robust_se"]], abs=1e-5
    )
    assert [fit.scale, fit.alpha] == pytest.approx(
        [expected["scale"], *(expected["alpha"] or [0])], abs=1e-5
    )
    assert [fit.qic_geepack, fit.quasi_loglik] == pytest.approx(
        [expected["qic"]["QIC"], expected["qic"]["Quasi Lik"]], abs=1e-4
    )


def test_pans_criterion(references, read):
    fit = sd.fit_gee("resp ~ age + smoke", read("ohio"), groups="id")
    assert fit.qic == pytest.approx(references["ohio"]["pan_scale1"], abs=1e-6)
    assert "QIC 1829.48" in repr(fit)


def test_sp500(references, read):
    t, mixture = (
        sd.fit("ret ~ 1", read("sp500"), name) for name in ("student-t", "normal-mixture")
    )
    expected = references["sp500"]["t"]
    assert t.loglik == pytest.approx(expected["loglik"], abs=1e-6)
    assert [*t.coef, *t.ancillary] == pytest.approx(
        [expected[k] for k in ("loc", "scale", "df")], abs=1e-5
    )
    expected = references["sp500"]["scale_mixture"]
    assert mixture.loglik == pytest.approx(expected["loglik"], abs=1e-6)
    assert [*mixture.coef, *mixture.ancillary] == pytest.approx(
        [expected["mean"], *expected["sd"], expected["w1"]], abs=1e-5
    )
    assert vuong(t, mixture) == pytest.approx(
        references["sp500"]["vuong_t_vs_mixture"]["raw"], abs=1e-5
    )
