"""The steps never establish more than they have shown."""

import pytest
import sympy as sp
from mpmath import iv

from symdiv.proofs.logic import (
    Estimate,
    Figure,
    Misprint,
    Outcome,
    Step,
    agrees,
    compares,
    cross_check,
    equal,
    geometric_sum,
    ordered,
    quadrature,
    substitution,
    termwise,
    theorem,
)
from symdiv.proofs.logic.claims import UndecidedError
from symdiv.proofs.logic.symbols import abstract, integer, p, positive, t, u, x, y

PROVED, REFUTED, NUMERIC, UNDECIDED = Outcome
n = integer("n", "2", positive=True)


@pytest.mark.parametrize(
    ("left", "right", "outcome"),
    [
        (sp.sinh(2 * x), 2 * sp.sinh(x) * sp.cosh(x), PROVED),
        (sp.log(1 - p**2), sp.log(1 - p) + sp.log(1 + p), PROVED),
        (x, x * (1 + sp.Rational(1, 10**9)), REFUTED),
        (x, x + sp.Rational(1, 10**40), UNDECIDED),
        # False, but true at the example points x = 4/5 and t = 3/2.
        (abs(x), x, UNDECIDED),
        (sp.sqrt((t - 1) ** 2), t - 1, UNDECIDED),
        (sp.log(x**2), 2 * sp.log(x), UNDECIDED),
        (abstract("e", sp.exp)(x), sp.exp(x), UNDECIDED),
        (1 / (2 * u - 1), 1, REFUTED),
    ],
    ids=str,
)
def test_equal(left, right, outcome):
    assert equal("", left, right, at={u: sp.Rational(1, 3)}).outcome is outcome


def test_a_pole_at_the_example_point_is_no_witness():
    assert equal("", (4 * u**2 - 1) / (2 * u - 1), 2 * u + 1).outcome is PROVED


def test_a_witness_gives_both_sides_and_the_point():
    assert equal("", x, 2 * x).evidence == "0.8 against 1.6 at x = 4/5"


@pytest.mark.parametrize(
    ("expr", "along", "outcome"),
    [
        (sp.exp(t) - 1 - t - t**2 / 2, t, PROVED),
        (-sp.log(1 - p) - p, p, PROVED),
        (1 - p, None, PROVED),
        (sp.log(1 + t) - t, t, REFUTED),
        # Positive at the example point, but not everywhere.
        (t - 1, t, UNDECIDED),
        (sp.exp(t) - 2, t, UNDECIDED),
        (sp.sin(t), t, UNDECIDED),
        ((t - 1) ** 2, t, UNDECIDED),
        (2 * t**2 - sp.sinh(t), t, UNDECIDED),
        # It starts from 0 and has a positive derivative, but jumps to below 0 at t = 2.
        (sp.atan(1 / (2 - t)) - sp.atan(sp.S.Half), t, UNDECIDED),
    ],
    ids=str,
)
def test_ordered(expr, along, outcome):
    assert ordered("", expr, ">", 0, along=along).outcome is outcome


def test_ordered_differentiates_only_along_a_positive_symbol():
    with pytest.raises(ValueError, match="positive symbol"):
        ordered("", sp.sinh(x), ">", 0, along=x)


def test_substitution_needs_a_monotone_change():
    assert substitution("", 2 * t * sp.exp(-(t**2)), sp.exp(-y), {y: t**2}, 2 * t).outcome is PROVED
    with pytest.raises(UndecidedError, match="Jacobian"):
        substitution("", 2 * x * sp.exp(-(x**2)), sp.exp(-y), {y: x**2}, 2 * x)


def test_termwise_uses_only_the_integrals_given():
    assert termwise((t + x) ** 2, [x], {1: 1, x: 0, x**2: 1}) == t**2 + 1
    with pytest.raises(UndecidedError, match="not given"):
        termwise(x**3, [x], {x: 0})


def test_geometric_sum():
    assert geometric_sum(p**n, n) == p / (1 - p)


@pytest.mark.parametrize("term", [t**n, 2**n, n / 2**n], ids=str)
def test_geometric_sum_refuses_other_series(term):
    with pytest.raises(UndecidedError, match="convergent"):
        geometric_sum(term, n)


@pytest.mark.parametrize(
    ("left", "right", "outcome"),
    [
        (sp.pi, Figure("3.142"), NUMERIC),
        (sp.pi, Figure("3.141"), REFUTED),
        (sp.pi, Figure("3.1400"), REFUTED),
        (iv.mpf([1, 2]), Figure("2.0"), NUMERIC),
        (iv.mpf([1, 2]), Figure("2.1"), REFUTED),
        (iv.mpf(["-inf", "inf"]), 1, UNDECIDED),
        (Estimate(1.1, error=1e-5), 1, REFUTED),
        (Estimate(1.1, error=1e-3), 1, UNDECIDED),
        (Estimate(1.1, error=0.5), 1, UNDECIDED),
        (Estimate(float("nan")), 1, UNDECIDED),
    ],
)
def test_agrees(left, right, outcome):
    assert agrees("", left, right).outcome is outcome


def test_compares_needs_a_gap():
    outcomes = [compares("", left, "<", 1).outcome for left in (0, 1, 2)]
    assert outcomes == [NUMERIC, UNDECIDED, REFUTED]


def test_quadrature_takes_parameters_from_the_point():
    estimate = quadrature(sp.exp(-t * x), x, [0, sp.oo], at={t: 4})
    assert estimate.value == pytest.approx(0.25, rel=1e-15)
    assert estimate.error < 1e-20


def test_a_symbol_has_one_example():
    with pytest.raises(ValueError, match="already has"):
        positive("t", "99")


@pytest.mark.parametrize(
    ("essential", "spot_checks", "outcome"),
    [
        ([PROVED, PROVED], [NUMERIC], PROVED),
        ([PROVED, NUMERIC], [], NUMERIC),
        ([PROVED, UNDECIDED], [], UNDECIDED),
        ([UNDECIDED, REFUTED], [], REFUTED),
        ([PROVED], [REFUTED], REFUTED),
        ([PROVED], [UNDECIDED], UNDECIDED),
        ([], [PROVED], UNDECIDED),
        ([], [], UNDECIDED),
    ],
)
def test_a_claim_is_as_strong_as_its_weakest_step(essential, spot_checks, outcome):
    @theorem("")
    def claim():
        yield from (Step("", result) for result in essential)
        yield from (cross_check(Step("", result)) for result in spot_checks)

    finding = claim.run()
    assert finding.outcome is outcome
    assert finding.surprise == (outcome is not PROVED)


def test_a_crash_is_not_a_refutation():
    @theorem("", divisor=Misprint(0, 1))
    def claim(divisor):
        yield equal("", 1 // divisor, 1)

    (printed,) = claim.printed_forms()
    finding = printed.run()
    assert finding.outcome is UNDECIDED
    assert finding.surprise
    assert "ZeroDivisionError" in finding.failure.evidence
