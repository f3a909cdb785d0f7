"""The fitters' likelihood terms, against high-precision differentiation of each distribution."""

import mpmath
import numpy as np
import pytest
from mpmath import exp, inf, mpf

from symdiv.kernels import Variant, available_variants


def laplace_tail(x):
    return exp(-x) / 2 if x > 0 else 1 - exp(x) / 2


# The distribution function and the survival function.
LAWS = {
    "po": (lambda x: 1 / (1 + exp(-x)), lambda x: 1 / (1 + exp(x))),
    "ph": (lambda x: -mpmath.expm1(-exp(x)), lambda x: exp(-exp(x))),
    "reversed-ph": (lambda x: exp(-exp(-x)), lambda x: -mpmath.expm1(-exp(-x))),
    "probit": (mpmath.ncdf, lambda x: mpmath.ncdf(-x)),
    "laplace": (lambda x: laplace_tail(-x), laplace_tail),
}


def exact_terms(name, lower, upper):
    cdf, sf = LAWS[name]

    def log_mass(a, b):
        a, b = a + lower, b + upper
        if lower + upper > 0:
            return mpmath.log(sf(a) - (0 if b == inf else sf(b)))
        return mpmath.log(cdf(b) - (0 if a == -inf else cdf(a)))

    with mpmath.workdps(60):
        orders = [(0, 0), (1, 0), (0, 1), (2, 0), (0, 2), (1, 1)]
        value, a, b, aa, bb, ab = (mpmath.diff(log_mass, (mpf(0), mpf(0)), n) for n in orders)
        return [float(term) for term in (value, a, b, -aa - ab, -bb - ab, ab)]


@pytest.mark.parametrize("name", LAWS)
def test_terms_match_derivatives_of_the_log_probability(name):
    ends = [-9, -2.5, -0.3, 0.2, 1.5, 9] + [40] * (name == "reversed-ph")
    intervals = [(x, x + width) for x in ends for width in (0.01, 0.7, 12)]
    intervals += [pair for x in ends for pair in ((-np.inf, x), (x, np.inf))]
    expected = np.transpose([exact_terms(name, *interval) for interval in intervals])
    for variant in available_variants():
        got = Variant(variant).links[name].interval_terms(*np.transpose(intervals).copy())
        np.testing.assert_allclose(got[:3], expected[:3], rtol=1e-11, atol=1e-15)
        np.testing.assert_allclose(got[3:], expected[3:], rtol=1e-9, atol=1e-10)


@pytest.mark.parametrize(
    ("name", "lower"),
    [("po", 5000), ("po", -5000), ("ph", 30), ("ph", -5000), ("reversed-ph", 5000), ("probit", 99)],
)
def test_probabilities_too_small_for_a_double_keep_their_logs(name, lower):
    link = Variant(available_variants()[-1]).links[name]
    got = link.interval_terms(np.array([lower + 0.0]), np.array([lower + 0.5]))[:, 0]
    np.testing.assert_allclose(got[:3], exact_terms(name, lower, lower + 0.5)[:3], 1e-11, 1e-300)
    assert np.isfinite(got).all()
