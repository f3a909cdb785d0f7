"""The mixture's divergences, against quadrature of their definitions and the paper's Table 1."""

from importlib.resources import files

import numpy as np
import pandas as pd
import pytest
from cohorts import LAWS
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import integrate, special, stats

import symdiv as sd
from symdiv.selection.mixture import FIGURES, mixture_divergences


def figures(link, effects, weights):
    values = mixture_divergences(sd.link(link), np.array(effects, float), np.array(weights, float))
    return pd.Series(values, FIGURES)


def by_quadrature(law, effects, weights):
    """Return K(f_m:f_0), K(f_m:f_r) and JS by SciPy's tanh-sinh rule, between the kinks."""

    def integrand(y, which):
        logs = law.logpdf(y[..., None] + effects)
        mixture = special.logsumexp(logs, b=weights, axis=-1)
        to_null, to_mean = (mixture - law.logpdf(y + shift) for shift in (0, weights @ effects))
        spread = (np.exp(logs) * (logs - mixture[..., None])) @ weights
        return np.choose(which, [np.exp(mixture) * to_null, np.exp(mixture) * to_mean, spread])

    far = np.inf if law.sf(60) > 1e-20 else 60
    kinks = -np.r_[0, weights @ effects, effects] if len(effects) < 10 else np.arange(-8, 9, 2)
    ends = np.unique(np.r_[-far, kinks, far])[:, None]
    pieces = integrate.tanhsinh(integrand, ends[:-1], ends[1:], args=(np.arange(3),), atol=1e-13)
    return pieces.integral.sum(axis=0)


@pytest.mark.parametrize("link", LAWS)
def test_integrals_follow_their_definitions(link):
    effects, weights = np.array([-2.5, 0.3, 0.4, 7]), np.array([0.2, 0.45, 0.3, 0.05])
    found = figures(link, effects, weights)[["K(f_m:f_0)", "K(f_m:f_r)", "JS"]]
    assert_allclose(found, by_quadrature(LAWS[link], effects, weights), rtol=1e-7)


def test_merging_many_shifts_keeps_the_values():
    rng = np.random.default_rng(0)
    effects, weights = rng.normal(1, 0.8, 600), rng.dirichlet(np.ones(600))
    found = figures("ph", effects, weights)
    expected = by_quadrature(stats.gumbel_l, effects, weights)
    assert_allclose(found[["K(f_m:f_0)", "K(f_m:f_r)", "JS"]], expected, rtol=1e-6)
    gaps = effects[:, None] - effects
    assert found["B"] == pytest.approx(weights @ (gaps + np.expm1(-gaps)) @ weights, rel=1e-6)


@pytest.mark.parametrize(
    ("column", "expected", "tolerance"),
    [
        ("absent", [10.56, 11.974, 3.71, 5.12, 1.410, 7.985, 3.019, 10.289], 0.005),
        ("present", [11.20, 12.56, 3.30, 4.66, 1.359, 7.305, 3.047, 11.376], 0.01),
    ],
)
def test_the_printed_effects_give_the_corrected_table(column, expected, tolerance):
    printed = pd.read_csv(files("symdiv") / "proofs/link_models/table_1.csv", index_col="terms")
    effects = printed[f"effect_{column}"].fillna(printed["effect_absent"])
    if column == "present":
        effects["edema + log(albumin)"] = -4.45  # blank in the paper; this is timereg's value
    information = sd.link("po").kl(effects[effects != 0])
    found = figures("po", effects[effects != 0], information / information.sum())
    assert_allclose(found, expected, rtol=0, atol=tolerance)


@settings(max_examples=40)
@given(
    st.sampled_from(list(LAWS)),
    st.lists(st.tuples(st.floats(-20, 20), st.floats(1e-6, 1)), min_size=1, max_size=6),
)
def test_each_divergence_is_within_its_bounds(link, models):
    effects, weights = np.transpose(models)
    found = figures(link, effects, weights / weights.sum())
    values = found[["K(f_m:f_0)", "K(f_m:f_r)", "JS", "JS"]].to_numpy()
    bounds = found[["Σ w K(f_j:f_0)", "Σ w K(f_j:f_r)", "B", "H(w)"]].to_numpy()
    assert (values >= 0).all()
    assert (values <= bounds * (1 + 1e-7) + 1e-12).all()
