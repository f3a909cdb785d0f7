"""What the copulas offer beyond the checks that the catalog drives."""

import pickle

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import symdiv as sd

MATRIX = np.array([[1, 1 / 2, 1 / 4], [1 / 2, 1, -1 / 8], [1 / 4, -1 / 8, 1]])


@pytest.mark.parametrize(
    ("name", "theta", "reverse", "pole"),
    [
        ("gaussian", -0.5, False, 3),
        ("gaussian", 0.5, True, 2),
        ("fgm", 1, True, 3),
        ("clayton", 0.5, False, 2),
        ("clayton", 4, True, 1.25),
        ("gumbel", 3, False, 2),
        ("gumbel", 3, True, 1.5),
        ("t(df=3)", 0.5, False, 2),
        ("t(df=3)", 0.5, True, 4),
    ],
)
def test_the_moment_grows_without_bound_up_to_the_order_where_it_is_infinite(
    name, theta, reverse, pole
):
    orders = pole - np.array([1e-3, 1e-5, 0, -1e-9])
    far, near, *beyond = sd.copula(name).renyi(theta, orders, reverse=reverse) * (orders - 1)
    assert 2 < near - far < 14  # the log of a power of 100
    assert beyond == [np.inf, np.inf]


def test_strong_dependence_tends_to_a_ridge_of_known_section():
    # Frank's density tends to θ times a logistic density in θ (u - v).
    theta, order = 1e15, 0.3
    with mpmath.workdps(30):
        expected = mpmath.log(theta) + mpmath.log(mpmath.beta(order, order)) / (order - 1)
    assert sd.copula("frank").renyi(theta, order) == pytest.approx(float(expected), rel=1e-13)


@pytest.mark.parametrize("name", ["clayton", "gumbel"])
@pytest.mark.parametrize("order", [0.3, 1.5])
def test_a_ridge_that_narrows_by_a_factor_adds_its_log(name, order):
    near, far = sd.copula(name).renyi([1e15, 1e200], order)
    assert far - near == pytest.approx(185 * np.log(10), rel=1e-14)


def test_student_t_tends_to_gaussian():
    rho, orders = -0.999, np.array([0.3, 1])
    for reverse in False, True:
        expected = sd.copula("gaussian").renyi(rho, orders, reverse=reverse)
        got = sd.copula("student-t", df=1e25).renyi(rho, orders, reverse=reverse)
        assert_allclose(got, expected, rtol=1e-12)


def test_the_index_runs_from_independence_to_perfect_dependence():
    rho = np.array([0, 1e-9, -0.6, 1])
    # M(1/2) is (1 - ρ²)^(1/4) / (1 - ρ²/4)^(1/2), and the index is 1 - M(1/2)².
    expected = [0, 1e-18 / 4, 1 - 0.8 / 0.91, 1]
    assert_allclose(sd.copula("gaussian").index(rho), expected, rtol=1e-14)


@pytest.mark.parametrize("scale", [1, 1e-9, 1.5])
@pytest.mark.parametrize("order", [1e-6, 0.3, 1, 1.1])
@pytest.mark.parametrize("reverse", [False, True])
def test_gaussian_in_three_dimensions_matches_its_determinants(scale, order, reverse):
    matrix = np.eye(3) + scale * (MATRIX - np.eye(3))
    with mpmath.workdps(80):
        R, q = mpmath.matrix(matrix.tolist()), mpmath.mpf(order) + 1e-30
        s = 1 - q if reverse else q
        moment = mpmath.det(R) ** (1 - s) / mpmath.det(s * mpmath.eye(3) + (1 - s) * R)
        expected = float(mpmath.log(moment) / 2 / (q - 1)) if moment > 0 else np.inf
    got = sd.copula("gaussian", dim=3).renyi(matrix, order, reverse=reverse)
    assert got == pytest.approx(expected, rel=1e-12, abs=0)


def test_stacks_of_matrices_broadcast_with_orders():
    rho, orders = np.array([0, -0.5, 0.9, 1, np.nan]), np.array([[0.3], [1], [2], [3]])
    matrices = np.array([[[1, r], [r, 1]] for r in rho])
    copula = pickle.loads(pickle.dumps(sd.copula("normal", dim=2)))
    for reverse in False, True:
        expected = sd.copula("gaussian").renyi(rho, orders, reverse=reverse)
        assert_allclose(copula.renyi(matrices, orders, reverse=reverse), expected, rtol=1e-13)
    assert_array_equal(sd.copula("gaussian", dim=40).kl(np.ones((40, 40))), np.inf)


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        (np.eye(2), "expected 3 by 3"),
        (MATRIX * 0.9, "ones on its diagonal"),
        (np.triu(MATRIX), "is symmetric"),
        (np.eye(3) + 2 * (1 - np.eye(3)), "from -1 to 1"),
        (np.eye(3) - 0.9 * (1 - np.eye(3)), "no negative eigenvalue"),
    ],
)
def test_a_matrix_that_is_not_of_correlations_is_refused(matrix, message):
    with pytest.raises(ValueError, match=message):
        sd.copula("gaussian", dim=3).kl(matrix)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sd.copula("joe"), "unknown copula 'joe'; choose from gaussian, fgm"),
        (lambda: sd.copula("frank", dim=3), "only the Gaussian takes dim"),
        (lambda: sd.copula("gaussian", dim=1), "at least 2"),
        (lambda: sd.copula("frank", df=3), "no degrees of freedom"),
        (lambda: sd.copula("t"), "needs degrees of freedom"),
        (lambda: sd.copula("t", df=0.001), "df must be a number from 0.01"),
        (lambda: sd.link("student-t", df=-1), "df must be a number"),
        (lambda: sd.link("student-t(df=3)", df=4), "already has its degrees"),
        (lambda: sd.copula("frank").renyi(1, 0), "order must be positive"),
    ],
)
def test_bad_options_name_their_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()
