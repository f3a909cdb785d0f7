import math
import pickle
from dataclasses import replace

import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, optimize
from sympy import Piecewise, Rational, exp, oo, pi

from symdiv.symbolic import Copula, LocationLink, SurvivalLink

a, b, u, v, x = sp.symbols("a b u v x")
POSITIVE, HALF = sp.Interval.open(0, oo), sp.S.Half
PO = 1 / (1 + (1 / u - 1) / a)


def survival(G, **options):
    return SurvivalLink(G, u, {s: POSITIVE for s in (a, b) if G.has(s)}, **options)


def polygon(widths, slopes):
    """Return the piecewise linear G with these slopes."""
    left, height, branches = 0, 0, []
    for width, slope in zip(widths, slopes, strict=True):
        branches.append((height + slope * (u - left), u < left + width))
        left, height = left + width, height + slope * width
    return Piecewise(*branches[:-1], (branches[-1][0], True))


# (width, slope): each ratio r is as likely under f_θ as 1/r is under f_0.
STEPS = [(Rational(1, 12), 2), (Rational(2, 12), HALF), (Rational(1, 12), 3)]
STEPS += [(Rational(3, 12), Rational(1, 3)), (Rational(5, 12), 1)]
CIRCULAR = Piecewise(
    (2, (v > u) & (v < u + Rational(1, 3)) | (v < u - Rational(2, 3))), (HALF, True)
)


@pytest.mark.parametrize(
    ("definition", "argument"),
    [
        (survival(PO), "own inverse"),
        (survival(2 * sp.atan(a * sp.tan(pi * u / 2)) / pi), "own inverse"),
        (survival((1 - (1 - u) ** a) ** (1 / a)), "own inverse"),
        (survival(polygon([Rational(1, 3), Rational(2, 3)], [2, HALF])), "own inverse"),
        (survival(polygon(*zip(*STEPS, strict=True))), "log-likelihood ratio"),
        (LocationLink(exp(-(x**4)) / (2 * sp.gamma(Rational(5, 4))), x), "reflection"),
        (LocationLink(a * exp(x) / (a + exp(x)) ** 2, x, {a: POSITIVE}), "reflection"),
        (LocationLink(exp(-((x - 500) ** 2)) / sp.sqrt(pi), x), "reflection"),
        (LocationLink(1000 * exp(1000 * x) / (1 + exp(1000 * x)) ** 2, x), "reflection"),
        (Copula(CIRCULAR, u, v, {}), "log-likelihood ratio"),
    ],
)
def test_proofs_can_be_checked_again_and_can_fail(definition, argument):
    verdict = pickle.loads(pickle.dumps(definition.symmetry()))
    assert verdict.status == "proved"
    assert argument in verdict.reason
    assert verdict.steps
    assert all(step.check() for step in verdict.steps)
    step = verdict.steps[0]
    assert not replace(step, rhs=step.rhs + Rational(1, 10**50)).check()


def test_a_proof_by_closed_forms():
    c = (1 - a**2) / (1 + a**2 - 2 * a * sp.cos(2 * pi * (u - v)))
    verdict = Copula(c.subs(a, Rational(1, 4)), u, v, {}).symmetry()
    assert verdict.status == "proved"
    assert "closed forms" in verdict.reason


@settings(max_examples=5, deadline=None, derandomize=True, database=None)
@given(st.permutations(STEPS))
def test_rearranging_slopes_keeps_symmetry(steps):
    assert survival(polygon(*zip(*steps, strict=True))).symmetry().status == "proved"


def test_a_refutation_has_a_true_witness():
    verdict = survival(u**a).symmetry(order=1)
    assert verdict.status == "refuted"
    witness = verdict.witness
    ratio = dict(witness.values)[a]
    assert float(witness.forward) == pytest.approx(float(sp.log(ratio) + 1 / ratio - 1), rel=1e-14)
    assert float(witness.reverse) == pytest.approx(float(ratio - 1 - sp.log(ratio)), rel=1e-14)
    assert witness.error < 1e-12 * abs(witness.gap)
    assert "refuted" in verdict._repr_html_()


@pytest.mark.parametrize("size", [1e-9, Rational(1, 10**9), Rational(1, 10**40)])
def test_a_link_close_to_a_symmetric_one_is_refuted(size):
    assert survival((1 - size) * PO + size * u**2).symmetry().status == "refuted"


def test_a_float_keeps_every_digit_that_it_prints():
    assert survival(u ** (1 + 1e-9)).symmetry().status == "refuted"
    assert (3 * sp.cbrt(u) + 7 * u) / 10 == survival(u ** (1 / 3) * 0.3 + (1 - 0.3) * u).G


def test_numeric_agreement_is_not_a_proof():
    size = Rational(1, 10**200)
    verdict = survival((1 - size) * PO.subs(a, 3) + size * u**2).symmetry()
    assert verdict.status == "undecided"
    assert verdict.evidence
    assert all(abs(c.gap) <= c.error for c in verdict.evidence)


def test_a_closed_end_needs_its_own_proof():
    G = Piecewise((u**2, sp.Eq(a, 1)), (PO, True))
    assert SurvivalLink(G, u, {a: sp.Interval.open(0, 1)}).symmetry().status == "proved"
    assert SurvivalLink(G, u, {a: sp.Interval.Lopen(0, 1)}).symmetry().status == "refuted"


def test_order_one_half_is_always_symmetric():
    verdict = survival(u**a).symmetry(0.5)
    assert verdict.status == "proved"
    assert verdict.steps[0].check()


def test_solving_finds_the_po_link_within_yang_prentice():
    (solution,) = survival((1 + a / b * (1 - u) / u) ** -b).symmetric_values(b)
    assert (solution.parameter, solution.value, solution.verdict.status) == (b, 1, "proved")


def test_solving_finds_a_root_for_kl_alone():
    G = u + u * (1 - u) * (HALF + b * (1 - 2 * u))
    link = SurvivalLink(G, u, {b: sp.Interval.open(-0.25, 0.25)})
    g = sp.lambdify((u, b), link.density)
    root = optimize.brentq(
        lambda b: integrate.quad(lambda u: (g(u, b) + 1) * math.log(g(u, b)), 0, 1)[0], -0.2, 0.2
    )
    (solution,) = link.symmetric_values(order=1)
    assert solution.verdict is None
    assert abs(solution.value - root) < 1e-11
    assert solution.error < 1e-10
    assert link.symmetric_values() == ()


def test_an_exact_solution_may_depend_on_another_parameter():
    link = survival(1 - (1 - u**a) ** b)
    assert [solution.value for solution in link.symmetric_values(b)] == [1 / a]
    assert [solution.value for solution in link.symmetric_values(at={a: Rational(1, 3)})] == [3]


def test_solving_needs_an_unknown_and_an_asymmetric_family():
    with pytest.raises(ValueError, match="name the parameter"):
        survival(1 - (1 - u**a) ** b).symmetric_values()
    with pytest.raises(ValueError, match="agree at every value"):
        survival(PO).symmetric_values()
