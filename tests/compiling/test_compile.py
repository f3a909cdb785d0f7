"""A user's link compiles to something as good as a built-in one."""

import pickle
import subprocess
import sys
from functools import cache

import likelihoods
import mpmath
import numpy as np
import pandas as pd
import pytest
import textbook
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sympy import Abs, Interval, Piecewise, erfc, exp, oo, pi, sqrt, symbols

import symdiv as sd
from symdiv.symbolic import LocationLink, SurvivalLink
from symdiv.symbolic.compiling import NoCompilerWarning, compiled
from symdiv.symbolic.compiling.evaluation import Evaluator

u, a, b, p, q = symbols("u a b p q", positive=True)
x = symbols("x", real=True)
POSITIVE = Interval.open(0, oo)

LINKS = {
    "po": SurvivalLink(a * u / (1 - (1 - a) * u), u, {a: POSITIVE}),
    "ph": SurvivalLink(u**q, u, {q: POSITIVE}),
    "change-point": SurvivalLink(
        Piecewise(((1 - p) * u / p, u < p), (1 - p + p * (u - p) / (1 - p), True)),
        u,
        {p: Interval.open(0, 1)},
    ),
    "cauchy": LocationLink(1 / (pi * (1 + x**2)), x),
    "yang-prentice": SurvivalLink((1 + a / b * (1 - u) / u) ** -b, u, {a: POSITIVE, b: POSITIVE}),
    "kumaraswamy": SurvivalLink(1 - (1 - u**a) ** b, u, {b: POSITIVE, a: POSITIVE}),
    "skew-normal": LocationLink(exp(-(x**2) / 2) * erfc(-3 * x / sqrt(2)) / sqrt(2 * pi), x),
    "bimodal": LocationLink((exp(-((x - 3) ** 2)) + exp(-((x + 3) ** 2))) / sqrt(4 * pi), x),
    "scaled laplace": LocationLink(exp(-Abs(x) / a) / (2 * a), x, {a: POSITIVE}),
}
# The built-in link's θ, from the parameter.
EFFECTS = {
    "po": lambda a: -mpmath.log(a),
    "ph": mpmath.log,
    "change-point": lambda p: mpmath.log(p / (1 - p)),
}


@cache
def build(name):
    return LINKS[name].compile()


def exact(name, values, order, reverse):
    with mpmath.workdps(60):
        effects = [EFFECTS[name](mpmath.mpf(value)) for value in values]
        return [float(textbook.divergence(name, theta, order, reverse)) for theta in effects]


@pytest.mark.parametrize("name", EFFECTS)
@pytest.mark.parametrize("reverse", [False, True])
def test_closed_forms_keep_their_accuracy_in_the_links_own_parameter(name, reverse):
    sizes = np.r_[10 ** np.random.default_rng(0).uniform(-15, 1.5, 150)]
    values = np.exp(np.r_[sizes, -sizes, -600])
    values = values / (1 + values) if name == "change-point" else np.r_[values, 1e250]
    link = build(name)
    assert set(link.methods.values()) == {"closed form"}
    assert_allclose(link.kl(values, reverse=reverse), exact(name, values, 1, reverse), rtol=1.5e-15)
    for order in (0.01, 0.3, 0.5, 1 - 1e-9, 1.7):
        got = link.renyi(values, order, reverse=reverse)
        assert_allclose(got, exact(name, values, order, reverse), rtol=2e-14)


def test_apply_takes_the_links_own_parameter():
    assert build("ph").apply(stats.expon(), 3).logsf(100) == pytest.approx(-300, rel=1e-13)
    with pytest.raises(ValueError, match="q must be inside"):
        build("ph").apply(stats.expon(), -1)
    with pytest.raises(ValueError, match="needs a location link"):
        build("kumaraswamy").apply(stats.expon(), 1, 2)


def test_no_effect_the_pole_and_values_outside_the_domain():
    link = build("ph")
    assert_array_equal(link.kl([1, -1, np.nan]), [0, np.nan, np.nan])
    assert link.renyi(0.5, 2) == link.renyi(2, order=2, reverse=True) == np.inf
    assert np.isfinite(link.renyi(np.nextafter(0.5, 1), 2))
    assert_array_equal(build("yang-prentice").kl([1, 0, np.nan], 1), [0, np.nan, np.nan])
    with pytest.raises(ValueError, match="order must be positive"):
        link.renyi(2, 0)
    with pytest.raises(TypeError, match="takes the parameters a, b"):
        build("yang-prentice").kl(2)


@pytest.mark.parametrize(("order", "reverse"), [(1, False), (1, True), (0.3, False), (1.5, True)])
def test_quadrature_on_the_special_cases_of_yang_prentice(order, reverse):
    values = np.exp([1e-12, -1e-7, 1e-4, -0.002, 0.05, -0.9, 1, 2, -4, 7])
    link = build("yang-prentice")
    assert link.methods["renyi"] == "quadrature"
    got = link.renyi(values, values, order, reverse=reverse)
    assert_allclose(got, exact("ph", values, order, reverse), rtol=1e-12)
    got = link.renyi(values, 1, order, reverse=reverse)
    assert_allclose(got, exact("po", values, order, reverse), rtol=1e-12)


@pytest.mark.parametrize(
    ("name", "points"),
    [
        ("cauchy", [(1e-9,), (-0.7,), (300,)]),
        ("kumaraswamy", [(1, 1 + 1e-8), (0.3, 4), (5, 0.8)]),
        ("skew-normal", [(1e-6,), (-2,)]),
        ("bimodal", [(1e-6,), (5,)]),
        ("scaled laplace", [(1e-7, 2), (-3, 0.25)]),
    ],
)
def test_quadrature_against_mpmath(name, points):
    link = LINKS[name]
    for order, reverse in [(1, True), (0.3, False)]:
        values = [dict(zip(link.parameters, point, strict=True)) for point in points]
        expected = [float(link.quadrature(value, order, reverse, dps=15)) for value in values]
        got = build(name).renyi(*np.transpose(points), order, reverse=reverse)
        assert_allclose(got, expected, rtol=1e-12)


@pytest.mark.parametrize("name", ["yang-prentice", "kumaraswamy", "skew-normal", "bimodal"])
def test_ordinary_and_tiny_effects_need_no_mpmath(name, monkeypatch):
    link = build(name)
    monkeypatch.setattr(Evaluator, "_in_mpmath", pytest.fail)
    effects = np.array([1e-10, -1e-5, 0.01, -0.5, 2])
    values = [np.exp(effects), 1] if isinstance(LINKS[name], SurvivalLink) else [effects]
    assert (link.kl(*values) > link.renyi(*values, 0.3)).all()


def test_quadrature_broadcasts_aligns_and_keeps_types():
    link, first = build("yang-prentice"), pd.Series([2.0, 3.0], ["x", "y"])
    expected = pd.Series([link.kl(2, 5), link.kl(3, 4)], ["x", "y"])
    pd.testing.assert_series_equal(link.kl(first, pd.Series([4.0, 5.0], ["y", "x"])), expected)
    out = np.empty((2, 3))
    assert link.renyi([[2], [3]], 5, [1, 0.5, -1], out=out) is out
    assert_array_equal(out[0], [expected["x"], link.renyi(2, 5, 0.5), np.nan])


@pytest.mark.parametrize("name", ["po", "ph"])
def test_a_compiled_link_fits_ranks_and_pickles_as_its_namesake(name, pbc):
    formula = likelihoods.PBC_FORMULA
    fit = pickle.loads(pickle.dumps(sd.fit_survival(formula, pbc, build(name))))
    likelihoods.assert_same_fit(sd.fit_survival(formula, pbc, name), fit)
    assert fit.link.kl(2.0) == build(name).kl(2.0)
    tables = (sd.rank(formula, pbc, link, order=0.7).table for link in (name, build(name)))
    pd.testing.assert_frame_equal(*tables, rtol=1e-8)


def test_a_link_that_is_not_log_concave_reaches_its_optimum(monkeypatch):
    monkeypatch.setitem(likelihoods.LAWS, "cauchy", stats.cauchy)
    data = likelihoods.simulate(300, 2, distinct=5)
    fit = sd.fit_survival_arrays(*data, build("cauchy"))
    gradient, hessian = likelihoods.derivatives(
        lambda beta: likelihoods.full(beta, *data, "cauchy"), fit.coef.to_numpy()
    )
    assert_allclose(gradient * fit.se, 0, atol=1e-6)
    assert_allclose(np.linalg.inv(fit.cov), -hessian, rtol=1e-4)
    assert sd.fit_survival_arrays(*likelihoods.simulate(20_000, 5), build("cauchy")).converged


@pytest.mark.parametrize("name", ["change-point", "yang-prentice"])
def test_other_links_cannot_be_fitted(name, pbc):
    with pytest.raises(ValueError, match="cannot be fitted"):
        sd.fit_survival(likelihoods.PBC_FORMULA, pbc, build(name))


@pytest.mark.parametrize(
    ("name", "values"), [("ph", [[1 + 1e-9, 0.5, 7]]), ("yang-prentice", [[1 + 1e-9, 3], 1])]
)
def test_without_a_compiler_numpy_gives_the_same(name, values, monkeypatch):
    expected = [build(name).renyi(*values, order) for order in (1, 0.3, 2)]
    monkeypatch.setenv("CC", "no-such-compiler")
    with pytest.warns(NoCompilerWarning, match="evaluated with NumPy"):
        link = LINKS[name].compile()
    assert not link.compiled
    assert_allclose([link.renyi(*values, order) for order in (1, 0.3, 2)], expected, rtol=1e-13)


def test_a_second_compile_derives_nothing(monkeypatch):
    expected = build("po").kl(3.0)
    monkeypatch.setattr(compiled, "make_plan", pytest.fail)
    assert LINKS["po"].compile().kl(3.0) == expected


def test_two_processes_compile_at_once_and_names_stay_out_of_the_c(tmp_path, monkeypatch):
    monkeypatch.setenv("SYMDIV_CACHE", str(tmp_path))
    program = (
        "import symdiv as sd; from sympy import *; x = Symbol('*/ injected(); /*', real=True);"
        "print(sd.symbolic.LocationLink(exp(-x**2) / sqrt(pi), x).compile().kl(3))"
    )
    command = [sys.executable, "-c", program]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(2)]
    assert [float(process.communicate()[0]) for process in processes] == [9, 9]
    (folder,) = tmp_path.iterdir()
    assert "injected" not in (folder / "link.c").read_text()
