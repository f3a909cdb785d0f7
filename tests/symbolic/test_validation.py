import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import Interval, exp, oo

from symdiv.symbolic import Copula, LocationLink, SurvivalLink
from symdiv.symbolic.region import Region

a, u, v, x = sp.symbols("a u v x")
POSITIVE = {a: Interval.open(0, oo)}
FGM = 1 + a * (1 - 2 * u) * (1 - 2 * v)


@pytest.mark.parametrize(
    "definition",
    [
        SurvivalLink(u**a, u, POSITIVE),
        SurvivalLink(sp.Min(2 * u, (1 + u) / 2), u, {}),
        SurvivalLink(0.1 * u + 0.9 * u**2, u, {}),
        LocationLink(a * exp(-a * abs(x)) / 2, x, POSITIVE),
        Copula(FGM, u, v, {a: Interval(-1, 1)}),
    ],
)
def test_valid_definitions(definition):
    assert definition.validate().status == "proved"


def test_passing_numeric_checks_is_not_a_proof():
    skewed = exp(-(x**2)) * (1 + sp.erf(x)) / sp.sqrt(sp.pi)
    assert LocationLink(skewed, x).validate().status == "undecided"


@pytest.mark.parametrize(
    ("definition", "reason"),
    [
        (SurvivalLink(u / 2, u, {}), r"G\(1\) is 0.5"),
        (SurvivalLink(u + a, u, POSITIVE), r"G\(0\) is 0.7"),
        (
            SurvivalLink(sp.Piecewise((u / 2, u < 0.5), (u, True)), u, {}),
            "jumps by 0.25 at u = 0.5",
        ),
        (SurvivalLink(sp.Piecewise((u, u < 0.5)), u, {}), "nan"),
        (SurvivalLink(sp.atan(2 * sp.tan(sp.pi * u)) / sp.pi, u, {}), r"G\(1\) is"),
        (LocationLink(exp(-(x**2)), x), "integrates to 1.772"),
        (LocationLink(1 / (1 + abs(x)), x), r"integrates to \+?inf"),
        (Copula(2 * v, u, v, {}), "the integral over u is 0.46"),
    ],
)
def test_invalid_definitions_are_refused(definition, reason):
    assert definition.validate().status == "refuted"
    for question in (definition.kl, definition.symmetry):
        with pytest.raises(ValueError, match=reason):
            question()


@pytest.mark.parametrize(
    "definition",
    [
        SurvivalLink(u + a * u * (1 - u), u, {a: Interval.open(-1, 1.01)}),
        Copula(FGM, u, v, {a: Interval(0, 1.05)}),
    ],
)
def test_a_witness_of_a_negative_density_is_one(definition):
    assert definition.density.subs(definition.validate().witness) < 0


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: SurvivalLink(u**a, u, {}), "a is neither a variable nor a parameter"),
        (lambda: SurvivalLink(u ** sp.Symbol("a", real=True), u, POSITIVE), "both named a"),
        (lambda: SurvivalLink("u**2", u, {}), "expected a SymPy expression"),
        (lambda: SurvivalLink(u, u, [a]), "must map each symbol"),
        (lambda: SurvivalLink(u**a, u, {a: sp.S.Naturals}), "must be an interval"),
        (lambda: SurvivalLink(sp.Function("f")(u), u, {}), "cannot be evaluated"),
        (lambda: SurvivalLink(sp.Add(*(u**k for k in range(999))), u, {}), "limit is 2000 nodes"),
        (lambda: SurvivalLink(u, u, {}, time_limit=0), "time_limit"),
        (lambda: LocationLink(1, sp.Symbol("x", positive=True)), "assumptions on x"),
        (lambda: LocationLink(1, x, {sp.Symbol("theta"): sp.S.Reals}), "theta names more"),
        (lambda: Copula(sp.Mod(u + v, 1) * 2, u, v, {}), "write it as a Piecewise"),
        (lambda: SurvivalLink(u**a, u, POSITIVE).renyi(-1), "order must be"),
        (lambda: SurvivalLink(u**a, u, POSITIVE).renyi(a), "has the name of"),
        (lambda: SurvivalLink(u**a, u, POSITIVE).quadrature({}), "no value was given for a"),
        (lambda: SurvivalLink(u**a, u, POSITIVE).quadrature({a: 0}), "outside its domain"),
        (lambda: SurvivalLink(u**a, u, POSITIVE).quadrature({"b": 1}), "unknown parameter b"),
        (lambda: SurvivalLink(u**a, u, POSITIVE).quadrature({a: float("nan")}), "finite real"),
    ],
)
def test_bad_input_names_its_cause(make, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make()


s, t = sp.symbols("s t", real=True)
TERMS = st.sampled_from([1, s, t, s * t, s**2, t**s, exp(-s), sp.log(t), 1 / (1 + s), t**-s])


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.lists(st.tuples(st.integers(-2, 2), TERMS), min_size=2, max_size=3))
def test_a_proved_sign_holds_at_every_point(terms):
    region = Region().where(s, 0, oo).where(t, 0, 1)
    expression = sp.Add(*(weight * term for weight, term in terms))
    points = [*region.samples(6), *region.extremes()]
    signs = {sp.sign(expression.xreplace(point).evalf(60)) for point in points}
    assert region.sign(expression) is None or signs == {region.sign(expression)}
