"""The ways to give a distribution, and what comes back."""

import pickle

import dask.array as da
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from families import PUBLIC, label, random_pairs
from scipy import stats

import symdiv as sd
from symdiv.divergence.pairs.adapters import as_distribution

D = sd.distribution


@pytest.mark.parametrize(
    "given",
    [
        stats.norm(1, scale=2),
        stats.t(np.inf, 1, 2),
        stats.chi2(3, 1, 2),
        stats.lognorm(0.5, loc=-1, scale=2),
        stats.beta(2, 3, loc=-1, scale=4),
        stats.uniform(1, 3),
        stats.expon(1, 2),
        stats.pareto(3, -1, 2),
        stats.geom(0.3, loc=-1),
        stats.nbinom(2.5, 0.4),
    ],
    ids=lambda given: given.dist.name,
)
def test_scipys_families_are_recognised(given):
    ours, x = as_distribution(given), given.ppf([0.1, 0.5, 0.9])
    expected = given.logpmf(x) if ours.discrete else given.logpdf(x)
    np.testing.assert_allclose(ours.logpdf(x), expected, rtol=1e-12)
    np.testing.assert_allclose(ours.cdf(x), given.cdf(x), rtol=1e-12)
    assert sd.kl(given, given, full_output=True) == (0, "closed form", 0)


def test_new_style_distributions():
    assert sd.kl(stats.Normal(mu=1, sigma=1), stats.norm(), full_output=True)[:2] == (
        0.5,
        "closed form",
    )
    assert sd.kl(stats.Uniform(a=0, b=1), stats.Uniform(a=0, b=2)) == pytest.approx(np.log(2))
    np.testing.assert_allclose(sd.kl(stats.Normal() + np.array([1, 2]), stats.Normal()), [0.5, 2])
    mixed = stats.Mixture([stats.Normal(mu=-50, sigma=1), stats.Normal(mu=50, sigma=1)])
    assert sd.kl(stats.norm(50), mixed) == pytest.approx(np.log(2), rel=1e-10)
    with pytest.raises(ValueError, match="may have 1000 members, not 2000"):
        sd.kl(stats.Normal() + np.arange(2000), stats.Normal())


def test_a_subclass_is_not_taken_for_its_namesake():
    class Wide(type(stats.norm)):
        def _logpdf(self, x):
            return stats.norm.logpdf(x, scale=2)

    assert sd.kl(Wide(name="norm")(), stats.norm()) == pytest.approx(1.5 - np.log(2))


def test_each_pair_gets_its_own_method():
    found = sd.renyi(stats.binom([5, 4], 0.5), stats.binom(5, 0.3), [[1], [2]], full_output=True)
    assert found.method.tolist() == [["closed form", "summation"]] * 2
    k = np.arange(6)
    expected = stats.entropy(
        stats.binom.pmf(k, [[5], [4]], 0.5), stats.binom.pmf(k, 5, 0.3), axis=1
    )
    np.testing.assert_allclose(found.value[0], expected, rtol=1e-12)


def test_a_family_meets_a_wider_one_in_closed_form():
    found = sd.kl(stats.expon(scale=2), D("chi-squared", df=4), full_output=True)
    assert (found.value, found.method) == (pytest.approx(np.euler_gamma), "closed form")


def test_containers_keep_their_type():
    shifts = pd.Series([1.0, 2.0], ["a", "b"])
    found = sd.kl(D("normal", loc=shifts), D("normal", loc=shifts[::-1] * 2))
    pd.testing.assert_series_equal(found, shifts**2 / 2)
    rows, columns = xr.DataArray([0, 1], dims="i"), xr.DataArray([0, 1, 2], dims="j")
    found = sd.kl(D("normal", loc=rows), D("normal", loc=columns))
    xr.testing.assert_equal(found.transpose("i", "j"), (rows - columns) ** 2 / 2)
    lazy = sd.kl(D("logistic", loc=da.arange(4, chunks=3)), D("logistic"))
    assert isinstance(lazy, da.Array)
    np.testing.assert_allclose(lazy.compute(), sd.link("po").kl(np.arange(4)), rtol=1e-10)


def test_labelled_parameters_work_everywhere():
    loc = pd.Series([1.0, 2.0], ["a", "b"])
    labelled, plain = D("normal", loc=loc, scale=loc[::-1]), D("normal", loc=[1, 2], scale=[1, 2])
    for use in (
        sd.pairwise,
        sd.jensen_shannon,
        lambda members: members.logpdf(0),
        lambda members: sd.kl(members, stats.skewnorm(0.1), full_output=True).value,
        lambda members: sd.kl(members, sd.mixture([members])),
    ):
        np.testing.assert_array_equal(use(labelled), use(plain))


def test_a_bad_order_in_an_array_gives_nan():
    for p, r in [(stats.norm(), stats.norm(1)), (stats.norm(), stats.t(3)), ([1, 0], [0.5, 0.5])]:
        assert np.isnan(sd.renyi(p, r, [0, np.nan, 0.5])).tolist() == [True, True, False]


def test_out_and_empty_arrays():
    out = np.empty(2)
    assert sd.kl(D("normal", loc=[1, 2]), D("normal"), out=out) is out
    assert out.tolist() == [0.5, 2]
    for r in (D("normal"), D("cauchy")):
        assert sd.kl(D("normal", loc=np.empty((0, 3))), r).shape == (0, 3)


def test_an_infinite_parameter_gives_the_limiting_family():
    assert D("negbin", mean=2, size=np.inf).name == "poisson"
    assert D("student-t", df=[np.inf] * 2).shape == (2,)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: D("gauss"), "unknown family 'gauss'; choose from bernoulli, beta"),
        (lambda: D("gamma", alpha=1), r"takes \(shape, scale\) or \(shape, rate\), not \(alpha\)"),
        (lambda: D("normal", scale=[1, -2]), r"scale of the normal family must be in \(0, inf\)"),
        (lambda: sd.kl(D("normal", loc=np.r_[:20_000, np.inf]), D("normal")), "loc .* not inf"),
        (lambda: D("binomial", trials=2.5, p=0.5), "a whole number"),
        (lambda: D("uniform", low=1, high=1), "low must be below high"),
        (lambda: sd.kl(stats.gamma, stats.expon), r"give scipy.stats.gamma its parameters \(a\)"),
        (lambda: sd.kl(stats.chi(-1), stats.expon), "outside their domain"),
        (lambda: sd.kl(stats.poisson(1, loc=0.5), stats.geom(0.5)), "on the integers"),
        (lambda: sd.renyi(stats.norm, stats.norm, 0), "order must be"),
        (lambda: sd.mixture([stats.norm] * 2, [1, 1]), "the sum of the weights"),
        (lambda: sd.mixture([stats.norm, stats.geom(0.5)]), "has a mass function"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_other_objects_are_refused():
    with pytest.raises(TypeError, match="or a probability vector, not str"):
        sd.kl("normal", stats.norm())


OTHERS = [
    D("categorical", p=[[0.2, 0, 0.8], [0, 0.5, 0.5]]),
    sd.mixture([D("normal", loc=[0, 5]), stats.gamma(2)], [0.3, 0.7]),
    sd.mixture([D("poisson", mean=[1, 9]), stats.geom(0.5)], [[0.3, 0.7], [1, 0]]),
]


@pytest.mark.parametrize(
    "members",
    [*(random_pairs(form, "usual", 2)[0] for form in PUBLIC), *OTHERS],
    ids=[*map(label, PUBLIC), "categorical", "densities", "counts"],
)
def test_draws_quantiles_and_pickles_agree(members):
    middle = members.ppf(0.6)
    assert np.all(members.cdf(middle) >= 0.6 - 1e-12)
    assert np.all(members.cdf(middle - 1e-6 * abs(middle) - 1e-9) < 0.6)
    draws = members.rvs((2000, 2), 0)
    np.testing.assert_allclose((draws <= middle).mean(0), members.cdf(middle), atol=0.04)
    payload = pickle.dumps(members)
    assert b"symdiv.divergence" not in payload
    np.testing.assert_array_equal(
        pickle.loads(payload).logpdf(draws[:3]), members.logpdf(draws[:3])
    )
