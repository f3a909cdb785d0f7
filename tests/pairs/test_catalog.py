"""Every family in the catalog, against SciPy's densities and quadrature of the definition."""

import numpy as np
import pytest
from families import PUBLIC, REGIONS, exact_values, label, random_pairs, relative_errors
from scipy import stats

import symdiv as sd
from symdiv.divergence.pairs import numeric, precise
from symdiv.kernels import available_variants
from symdiv.kernels._families import FamilyKernels

ORDERS = (1.0, 0.3, 2.5)
each_form = pytest.mark.parametrize("form", PUBLIC, ids=label)


@each_form
def test_density_is_scipys(form):
    members, _ = random_pairs(form, "usual", 6)
    x = members.ppf(np.linspace(0.05, 0.95, 7)[:, None])
    theirs = getattr(stats, form.scipy)(**form.to_scipy(**members.parameters))
    expected = theirs.pmf(x) if form.discrete else theirs.pdf(x)
    if zero := "zero" in form.domains:
        chance, base_zero = members.parameters["zero"], theirs.pmf(0)
        if form.name.startswith("hurdle"):
            expected = np.where(x == 0, 0, expected) / (1 - base_zero)
        expected = (1 - chance) * expected + chance * (x == 0)
    np.testing.assert_allclose(members.pdf(x), expected, rtol=1e-11)
    if zero:
        np.testing.assert_allclose(members.cdf(x) - members.cdf(x - 1), expected, rtol=1e-9)


@each_form
def test_one_pair_matches_the_mpmath_oracle(form):
    first, second = (side[0] for side in random_pairs(form, "usual", 1, seed=1))
    order = ORDERS[form.row % 2]
    expected, _ = numeric.integrate_precisely(first, second, order, 14)
    found = sd.renyi(first, second, order, full_output=True)
    tolerance = 1e-12 if found.method == "closed form" else 1e-10
    assert found.value == pytest.approx(float(expected), rel=tolerance, abs=0)


@each_form
@pytest.mark.parametrize("order", ORDERS)
def test_closed_forms_and_quadrature_agree(form, order):
    first, second = random_pairs(form, "usual", 60)
    integrated, _ = numeric.integrate(first, second, np.full(60, order), 1e-10)
    np.testing.assert_allclose(sd.renyi(first, second, order), integrated, rtol=1e-10)


@each_form
@pytest.mark.parametrize("region", REGIONS)
def test_kernels_are_accurate_on_every_variant(form, region):
    first, second = random_pairs(form, region, 7)
    parameters = [*first.parameters.values(), *second.parameters.values()]
    for order in ORDERS:
        exact = exact_values(first, second, order)
        for variant in available_variants():
            kernels = FamilyKernels(form.row, len(form.domains), form.name, variant)
            found = precise.refine(kernels.renyi(*parameters, order), first, second, order)
            assert relative_errors(found, exact).max() < 1e-12, (order, variant)


@each_form
def test_equal_members_give_zero_and_nan_gives_nan(form):
    members, _ = random_pairs(form, "usual", 5)
    key = next(iter(form.domains))
    gap = members.parameters | {key: members.parameters[key] * [1, 1, np.nan, 1, 1]}
    for order in ORDERS:
        found = sd.renyi(members, sd.distribution(form.name, **gap), order)
        np.testing.assert_array_equal(found, [0, 0, np.nan, 0, 0])


@pytest.mark.parametrize("form", [form for form in PUBLIC if form.discrete], ids=label)
def test_the_ends_of_each_domain_match_summation(form):
    choices = []
    for domain in form.domains.values():
        ends = [domain.low] * domain.has_low + [domain.high] * domain.has_high
        choices.append([3.0 if domain.whole else 0.4, *ends])
    grid = dict(zip(form.domains, map(np.ravel, np.meshgrid(*choices)), strict=True))
    members = sd.distribution(form.name, **grid)
    masses = members[:, None].pdf(np.arange(120))
    for order in (1.0, 0.3):
        expected = sd.renyi(masses[:, None], masses, order)
        np.testing.assert_allclose(sd.pairwise(members, order), expected, rtol=1e-10, atol=1e-25)


@each_form
def test_a_value_does_not_depend_on_its_neighbours(form):
    first, second = random_pairs(form, "nearly equal", 4500)
    parameters = np.array([*first.parameters.values(), *second.parameters.values()])
    whole = form.kernels.kl(*parameters)
    np.testing.assert_array_equal(form.kernels.kl(*parameters[:, ::-7]), whole[::-7])
    np.testing.assert_array_equal(form.kernels.kl(*parameters, out=parameters[0]), whole)


@pytest.mark.parametrize(
    ("name", "first", "second", "expected", "digits"),
    [
        ("poisson", {"mean": 1e6}, {"mean": 1e6 + 1e-3}, 5.0e-13, 6),
        ("laplace", {}, {"loc": 1e-8}, 5.0e-17, 8),
        ("gamma", {"shape": 1e8}, {"shape": 1e8 + 1}, 5.0e-9, 8),
        ("bernoulli", {"logit": 0}, {"logit": 40}, 19.30685282, 9),
        ("student-t", {"df": 3}, {"df": 3, "loc": 1}, 0.313931569193227, 13),
        ("beta", {"a": 3, "b": 3}, {"a": 1, "b": 1}, 0.267864048329, 11),
    ],
)
def test_pairs_that_other_libraries_get_wrong(name, first, second, expected, digits):
    p, r = sd.distribution(name, **first), sd.distribution(name, **second)
    assert sd.kl(p, r) == pytest.approx(expected, rel=10.0**-digits, abs=0)
    integrated = sd.kl(sd.mixture([p]), r, rtol=1e-12)
    assert sd.kl(p, r) == pytest.approx(integrated, rel=1e-12, abs=0)
