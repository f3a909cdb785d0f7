import pickle

import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import Rational, exp, log, oo, pi, sqrt

from symdiv.symbolic import Copula, LocationLink, SurvivalLink
from symdiv.symbolic.closed_forms import DisagreementError, check, derivation
from symdiv.symbolic.derivation import ORDER
from symdiv.symbolic.integration.strategies import by_rules

a, q, u, v, x = sp.symbols("a q u v x")
theta = sp.Symbol("theta", real=True)
POSITIVE, HALF = sp.Interval.open(0, oo), sp.S.Half

PO = SurvivalLink(a * u / (1 - (1 - a) * u), u, {a: POSITIVE})
POWER = SurvivalLink(u**a, u, {a: POSITIVE})
LAPLACE = LocationLink(exp(-abs(x)) / 2, x)
STUDENT = sp.gamma((a + 1) / 2) / sp.gamma(a / 2) / sqrt(a * pi) / (1 + x**2 / a) ** ((a + 1) / 2)
STEPS = SurvivalLink(
    sp.Piecewise(((1 - a) * u / a, u < a), (1 - a + a * (u - a) / (1 - a), True)),
    u,
    {a: sp.Interval.open(0, 1)},
)


def value(expression, point):
    return expression.subs({s: Rational(str(number)) for s, number in point.items()}).evalf(25)


# KL, reverse KL and order 0.3, from an independent high-precision quadrature of the definitions.
@pytest.mark.parametrize(
    ("definition", "point", "kl", "reverse", "renyi"),
    [
        (PO, {a: 3}, 0.19722457733621938, None, 0.059656844756444316),
        (POWER, {a: 3}, 0.43194562200144302, 0.90138771133189031, 0.20059991806471807),
        (STEPS, {a: 0.3}, 0.33891914415488145, None, 0.10412374085264853),
        (LAPLACE, {theta: -0.7}, 0.19658530379140951, None, 0.059727600723249383),
        (LocationLink(exp(-(x**2) / 2) / sqrt(2 * pi), x), {theta: 0.7}, 0.245, None, 0.0735),
        (
            LocationLink(exp(-x - exp(-x)), x),
            {theta: 0.7},
            *(0.31375270747047652, 0.19658530379140951, 0.066107366833310828),
        ),
        (
            LocationLink(1 / (pi * sp.cosh(x)), x),
            {theta: 0.7},
            *(0.12007773665102517, None, 0.036249906019301005),
        ),
        (
            LocationLink(STUDENT.subs(a, 3), x),
            {theta: 0.7},
            *(0.15850611891514493, None, 0.047949005045973957),
        ),
        (
            LocationLink(STUDENT, x, {a: POSITIVE}),
            {theta: 0.7, a: 4.5},
            *(0.17542061019264850, None, 0.053068657153172458),
        ),
        (
            Copula(1 + a * (1 - 2 * u) * (1 - 2 * v), u, v, {a: sp.Interval.open(-1, 1)}),
            {a: 0.7},
            *(0.028118747752399227, 0.030145789480561076, 0.0088465408056096629),
        ),
    ],
    ids=["po", "ph", "steps", "laplace", "normal", "gumbel", "secant", "t3", "t", "fgm"],
)
def test_reference_values(definition, point, kl, reverse, renyi):
    forms = definition.kl(), definition.kl(reverse=True), definition.renyi(q).subs(q, "3/10")
    assert not any(form.has(sp.Integral) for form in forms)
    found = [float(value(form, point)) for form in forms]
    assert found == pytest.approx([kl, reverse or kl, renyi], rel=1e-15, abs=0)


def test_special_branches():
    at_half = float(value(LAPLACE.renyi(q), {theta: 0.7, q: 0.5}))
    assert at_half == pytest.approx(0.099790815099323838, rel=1e-15, abs=0)
    assert PO.renyi(q).subs({a: 3, q: HALF}).equals(-2 * log(sqrt(3) * log(3) / 2))
    assert PO.renyi(q).subs(q, 1) == PO.renyi(1) == PO.kl()
    assert PO.renyi(q).subs(a, 1) == 0
    assert PO.moment(q).subs(a, 1) == PO.moment(1) == 1


def test_domain_of_finiteness():
    form = POWER.derive(q)
    assert form.expression.subs({a: HALF, q: 2}) == oo
    assert not form.finite.subs({a: HALF, q: 2})
    assert form.finite.subs({a: HALF, q: Rational(199, 100)})
    assert POWER.moment(q).args[0].cond == (a * q - q + 1 > 0)


def test_closed_ends_of_a_domain():
    link = SurvivalLink(u + a * u * (1 - u), u, {a: sp.Interval(-1, 1)})
    assert link.kl().subs(a, 1) == log(2) - HALF
    assert link.renyi(3, reverse=True).subs(a, -1) == oo


def test_unequal_supports():
    link = SurvivalLink(sp.Min(2 * u, 1), u, {})
    assert (link.kl(), link.kl(reverse=True)) == (log(2), oo)
    boxes = LocationLink(sp.Piecewise((1, abs(x) < HALF), (0, True)), x).renyi(HALF)
    assert [boxes.subs(theta, shift) for shift in (0, -HALF, 1, 3)] == [0, 2 * log(2), oo, oo]


def test_gaussian_pieces():
    split = sp.Piecewise((exp(-(x**2)), x < 0), (exp(-4 * x**2), True)) * 4 / (3 * sqrt(pi))
    link = LocationLink(split, x)
    for shift in (-2, HALF):
        expected = float(link.quadrature({theta: shift}, dps=15))
        assert float(link.kl().subs(theta, shift)) == pytest.approx(expected, rel=1e-14)


def test_a_branch_on_a_parameter():
    G = sp.Piecewise((u, sp.Eq(a, 0)), ((exp(a * u) - 1) / (exp(a) - 1), True))
    reverse = SurvivalLink(G, u, {a: sp.S.Reals}).kl(reverse=True)
    assert reverse.subs(a, 0) == 0
    assert float(reverse.subs(a, -2)) == pytest.approx(float(log(sp.sinh(1))), rel=1e-14)


def test_a_parameter_may_have_the_name_of_a_function():
    shape = sp.Symbol("gamma")
    link = LocationLink(exp(shape * x - exp(x)) / sp.gamma(shape), x, {shape: POSITIVE})
    assert link.kl(reverse=True).equals(shape * (exp(theta) - 1 - theta))


def test_a_substitution_opens_an_integral():
    G = 1 - exp(-a * u / (1 - u))
    link = SurvivalLink(G, u, {a: POSITIVE}, substitution=u / (1 - u))
    assert not SurvivalLink(G, u, {a: POSITIVE}).derive(2).closed
    # With t = u / (1 - u), the integral is that of a² (1 + t)² exp(-2 a t).
    assert link.moment(2).subs(a, 1) == Rational(5, 4)


def test_no_closed_form_is_said_plainly():
    link = SurvivalLink((u**2 + u**a + u) / 3, u, {a: POSITIVE})
    form = link.derive(3)
    assert (form.closed, form.finite) == (False, None)
    assert "no closed form" in str(form)
    assert link.moment(3).subs(a, 1).doit() == Rational(10, 9)


def test_a_wrong_special_branch_is_caught():
    def loses_a_factor(part, order):
        return by_rules(part, order) * (exp(theta / 100) if order == HALF else 1)

    problem = LAPLACE._problem
    assert check(problem, ORDER, derivation(problem, ORDER, by_rules)) > 5
    with pytest.raises(DisagreementError, match="quadrature gives"):
        check(problem, ORDER, derivation(problem, ORDER, loses_a_factor))


@settings(max_examples=10, deadline=None, derandomize=True, database=None)
@given(
    st.sampled_from([PO, POWER]),
    st.fractions("1/20", 20, max_denominator=50),
    st.fractions("1/10", 4, max_denominator=10),
    st.booleans(),
)
def test_closed_forms_match_quadrature(link, ratio, order, reverse):
    exact = link.renyi(q, reverse).subs({a: ratio, q: order})
    estimate = link.quadrature({a: ratio}, order, reverse, dps=15)
    assert float(estimate) == pytest.approx(float(exact.evalf(30)), rel=1e-14, abs=0)


def test_pieces():
    assert [(p.lower, p.upper, p.first, p.second) for p in STEPS.pieces()] == [
        (0, a, (1 - a) / a, 1),
        (a, 1, a / (1 - a), 1),
    ]
    for shift, ends in ((2, [-2, 0, oo]), (-2, [0, 2, oo])):
        assert [piece.upper.subs(theta, shift) for piece in LAPLACE.pieces()] == ends


def test_results_are_frozen_picklable_and_render():
    form = PO.derive()
    assert pickle.loads(pickle.dumps(form)) == form
    assert pickle.loads(pickle.dumps(PO)).kl() == form.expression
    assert r"\log" in form.latex
    assert "$$" in form._repr_html_()
    with pytest.raises(AttributeError):
        form.checks = 0
