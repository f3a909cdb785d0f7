"""Every link and copula in the catalog agrees with its definition, and with what it states."""

from importlib import import_module

import mpmath
import numpy as np
import pytest
import sympy
from numpy.testing import assert_allclose, assert_array_equal
from oracles import ENTRIES, Grid, by_quadrature, form_of, inside, kernel, stated

import symdiv as sd
from symdiv.reference import integral
from symdiv.symbolic import LocationLink
from symdiv.symbolic.catalog import COPULAS, LINKS
from symdiv.symbolic.catalog.entries import Forms


def each(entries):
    return pytest.mark.parametrize("entry", list(entries), ids=lambda entry: entry.prefix)


DIRECTIONS = pytest.mark.parametrize("reverse", [False, True])


def point(entry, size, sign=1, shape=2.5):
    first, *others = entry.domains.values()
    return [inside(first, size, sign), *(inside(domain, shape, -sign) for domain in others)]


def check(entry, values, order, reverse, expected, tolerance):
    """Hold the kernel, and any stated form, to a value from the definition."""
    expected = pytest.approx(float(expected), rel=tolerance, abs=0)
    got = kernel(entry, values, order, reverse)
    assert got == expected
    if got < np.inf and (form := stated(entry, values, order, reverse)) is not None:
        assert float(form) == expected


@each(LINKS)
@DIRECTIONS
@pytest.mark.parametrize(
    ("theta", "order"), [(1e-8, 1), (-0.7, 1), (12, 1), (0.7, 0.3), (-3, 0.5), (2, 1.3), (-0.2, 3)]
)
def test_links_match_quadrature_of_the_definition(entry, reverse, theta, order):
    # The stated forms take over nearer to zero, where the oracle needs seconds for a heavy tail.
    values = point(entry, max(abs(theta), 1e-3 if entry.integrals else 0), np.sign(theta))
    tolerance = 1e-13 if entry.integrals else 1e-15 if order == 1 else 2e-14
    check(entry, values, order, reverse, by_quadrature(entry, values, order, reverse), tolerance)


@each(COPULAS)
def test_copulas_match_quadrature_of_the_definition(entry):
    values = point(entry, 0.4, -1)
    grid = Grid(entry, values)
    for order, reverse in (1, False), (1, True), (0.3, True), (1.02, False):
        check(entry, values, order, reverse, grid.divergence(order, reverse), 1e-12)


@each(entry for entry in ENTRIES.values() if entry.stated != Forms())
def test_kernels_match_stated_forms_at_extreme_parameters(entry):
    rng = np.random.default_rng(0)
    # mpmath takes seconds over a series near the edge of its disc, as a copula's moment is.
    largest = 0.01 if entry in COPULAS else 300
    cases = [(size, 1) for size in (1e-60, 1e-9, 0.01, 30, 1e9, 1e14)]
    orders = 1e-9, 0.5, 1 - 1e-9, 1 + 1e-9, 1.7, 40
    cases += [(size, order) for size in (1e-9, largest) for order in orders]
    checked = 0
    for size, order in cases:
        for reverse in False, True:
            shape = rng.choice([0.05, 1, 7, 100] if entry in LINKS else [4])
            values = point(entry, size, rng.choice([-1, 1]), shape)
            if form_of(entry, order, reverse) is None:
                continue
            if 0 < (got := kernel(entry, values, order, reverse)) < np.inf:
                expected = float(stated(entry, values, order, reverse))
                assert got == pytest.approx(expected, rel=1e-12, abs=0), (values, order, reverse)
                checked += 1
    assert checked >= 5


@each(ENTRIES.values())
def test_symmetry_is_claimed_exactly_where_the_directions_agree(entry):
    make = sd.copula if entry in COPULAS else sd.link
    claimed = make(entry.name, df=2.5 if entry.name == "student-t" else None).symmetric
    forward, reverse = (kernel(entry, point(entry, 0.4, -1), 1, back) for back in (False, True))
    assert claimed == (forward == pytest.approx(reverse, rel=1e-9))
    if entry.symmetry_proof:
        proofs = import_module(f"symdiv.proofs.new_results.{entry.symmetry_proof}")
        assert hasattr(proofs, entry.symmetry_proof)


@each(entry for entry in ENTRIES.values() if entry.integrals)
def test_the_ends_of_a_domain_and_what_lies_outside(entry):
    (domain, *_), (origin, *shape) = entry.domains.values(), point(entry, 0)
    low, high = float(domain.inf), float(domain.sup)
    outside = [end + step for end, step in ((low, -0.5), (high, 0.5)) if np.isfinite(end)]
    assert np.isnan(kernel(entry, [[np.nan, *outside], *shape])).all()
    if entry.integrals.vanishes:
        assert_array_equal(kernel(entry, [origin, *shape], [0.3, 1, 1.5]), 0)
    if domain.right_open:
        assert_array_equal(kernel(entry, [high, *shape], [0.3, 1, 1.5]), np.inf)


def location_links():
    return [entry for entry in LINKS if isinstance(entry.definition, LocationLink)]


def link_at(entry, values):
    """Return the public link, and the effects that it takes."""
    if entry.name == "student-t":
        return sd.link(entry.name, df=values[1]), values[:1]
    return sd.link(entry.name), values


@each(location_links())
@pytest.mark.parametrize("shape", [0.6, 40])
def test_standard_laws_match_their_densities(entry, shape):
    values, link = point(entry, 0, shape=shape), entry.definition
    law = link_at(entry, values)[0].law
    density = link.density.subs(dict(zip(entry.domains, map(sympy.Rational, values), strict=True)))
    g = sympy.lambdify(link.variable, density, "mpmath")
    for x in 0.3, 2, 6:
        for side, log_tail, inverse in (1, law.logsf, law.ilogsf), (-1, law.logcdf, law.ilogcdf):
            tail = integral(lambda t, side=side: g(side * t), [x, mpmath.inf], 15)
            assert log_tail(side * x) == pytest.approx(float(mpmath.log(tail.value)), rel=1e-13)
            assert law.logpdf(side * x) == pytest.approx(float(mpmath.log(g(side * x))), rel=1e-13)
            assert inverse(log_tail(side * x)) == pytest.approx(side * x, rel=1e-12)


@each(entry for entry in LINKS if entry.transfer)
@pytest.mark.parametrize(("size", "sign"), [(1e-7, 1), (0.7, -1), (9, 1)])
def test_stated_transfers_match_the_definition_in_both_tails(entry, size, sign):
    values, link = point(entry, size, sign), entry.definition
    G = sympy.lambdify([link.variable, *entry.domains], link.G, "mpmath")
    odds = np.array([-200, -45, -9.5, -0.1, 1.3, 25, 200])
    expected = []
    with mpmath.workdps(250):

        def log_slope(x):
            at = 1 / (1 + mpmath.exp(x))
            return mpmath.log(g(at, *map(mpmath.mpf, values)))

        g = sympy.lambdify([link.variable, *entry.domains], link.density, "mpmath")
        for x in map(mpmath.mpf, odds):
            sf = G(1 / (1 + mpmath.exp(x)), *map(mpmath.mpf, values))
            expected.append([mpmath.log(1 / sf - 1), log_slope(x), mpmath.diff(log_slope, x)])
    forward, slope, bend = np.array(expected, float).T
    transfer = sd.link(entry.name)._bind(tuple(values))
    with np.errstate(all="ignore"):
        assert_allclose(transfer.forward(odds), forward, rtol=1e-13, atol=1e-14)
        assert_allclose(transfer.inverse(forward), odds, rtol=1e-12, atol=1e-11)
        assert_allclose(transfer.log_slope(odds), slope, rtol=1e-13, atol=1e-14)
        assert_allclose(transfer.bend(odds), bend, rtol=1e-13, atol=1e-14)


@each(LINKS)
def test_a_linked_distribution_is_as_far_from_any_baseline_as_the_link_says(entry):
    link, effects = link_at(entry, point(entry, 0.8, shape=0.5))
    baseline = sd.distribution("gamma", shape=2.5, scale=1e-3)
    linked = link.apply(baseline, *effects)
    assert sd.kl(linked, baseline) == pytest.approx(link.kl(*effects), rel=1e-10)
    assert sd.renyi(baseline, linked, 0.3) == pytest.approx(
        link.renyi(*effects, 0.3, reverse=True), rel=1e-10
    )
    assert linked.cdf(1e-4) > baseline.cdf(1e-4)  # a positive effect means earlier events
