"""GEE beyond the stored fits."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import symdiv as sd


@pytest.fixture(scope="module")
def panel():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"id": rng.integers(0, 40, 200), "x": rng.normal(size=200)})
    data["time"] = rng.uniform(1, 3, 200)
    mean = data["time"] * np.exp(0.3 * data["x"] + rng.normal(0, 0.5, 40)[data["id"]])
    return data.assign(y=rng.poisson(mean))


def test_unequal_groups_agree_with_statsmodels(panel):
    fit = sd.fit_gee(
        "y ~ x", panel, "poisson", groups="id", correlation="exchangeable", exposure="time"
    )
    structure = sm.cov_struct.Exchangeable()
    structure.dep_params, structure.update = fit.alpha, lambda params: None
    options = {"family": sm.families.Poisson(), "exposure": panel["time"].to_numpy()}
    theirs = sm.GEE.from_formula("y ~ x", "id", panel, cov_struct=structure, **options).fit(
        ctol=1e-10
    )
    assert [*fit.coef, *fit.se] == pytest.approx([*theirs.params, *theirs.bse], rel=1e-6)


def test_qic_is_pans_definition(panel):
    fit = sd.fit_gee("y ~ x", panel, "poisson", groups="id", correlation="exchangeable")
    X = sm.add_constant(panel["x"].to_numpy())
    mean = np.exp(X @ fit.coef)
    quasi = panel["y"] @ np.log(mean) - mean.sum()
    assert fit.qic == pytest.approx(2 * np.trace(X.T * mean @ X @ fit.cov.to_numpy()) - 2 * quasi)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"correlation": "ar1"}, "give both, or neither"),
        ({"correlation": "ar1", "waves": "time"}, "differ by whole numbers"),
        ({"correlation": "toeplitz"}, "choose from independence"),
        ({"groups": np.arange(200) % 2}, "more groups than there are coefficients"),
    ],
)
def test_refusals(options, message, panel):
    with pytest.raises(ValueError, match=message):
        sd.fit_gee("y ~ x", panel, "poisson", **{"groups": "id"} | options)
