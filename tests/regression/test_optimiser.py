"""The shared optimiser, on functions whose maxima are known."""

import numpy as np
import pytest
from scipy import optimize

from symdiv.models._optimiser import Status, maximise


def rosenbrock(x):
    return -optimize.rosen(x), -optimize.rosen_der(x), optimize.rosen_hess(x)


@pytest.mark.parametrize("start", [(-1.2, 1), (0, 5), (30, -30)])
def test_follows_a_curved_valley(start):
    found = maximise(rosenbrock, start)
    assert found.status == Status.CONVERGED
    assert found.x == pytest.approx([1, 1], abs=1e-9)


def test_equal_bounds_hold_a_parameter():
    found = maximise(rosenbrock, [0, 0], [2, -np.inf], [2, np.inf])
    assert found.status == Status.CONVERGED
    assert found.x == pytest.approx([2, 4])


def test_leaves_a_saddle():
    def wells(point):
        x, y = point
        value = -((x * x - 1) ** 2) - y * y
        return value, [4 * x * (1 - x * x), -2 * y], np.diag([12 * x * x - 4, 2])

    found = maximise(wells, [0, 0])
    assert found.status == Status.CONVERGED
    assert abs(found.x) == pytest.approx([1, 0], abs=1e-9)


@pytest.mark.parametrize("seed", range(20))
def test_bounds_agree_with_bounded_least_squares(seed):
    rng = np.random.default_rng(seed)
    A, b = rng.normal(size=(8, 5)) + 1, 3 * rng.normal(size=8)

    def fit(x):
        return -np.sum((b - A @ x) ** 2) / 2, A.T @ (b - A @ x), A.T @ A

    found = maximise(fit, rng.normal(size=5), np.zeros(5), np.ones(5))
    assert found.status == Status.CONVERGED
    assert found.x == pytest.approx(optimize.lsq_linear(A, b, (0, 1), "bvls").x, abs=1e-9)


def test_a_supremum_at_infinity_is_flat():
    found = maximise(lambda x: (-np.exp(x[0]), -np.exp(x), np.exp(x)), [0])
    assert found.status == Status.FLAT
    assert -1e-12 < found.value < 0


def test_an_unbounded_function_stalls():
    assert maximise(lambda x: (x[0], [1], [0]), [0]).status == Status.STALLED
    assert maximise(lambda x: (np.nan, [1], [1]), [0]).status == Status.STALLED


def test_errors_in_the_function_reach_the_caller():
    with pytest.raises(ZeroDivisionError):
        maximise(lambda x: 1 / 0, [0])
    with pytest.raises(ValueError, match="expected 4 numbers"):
        maximise(lambda x: (0, [0, 0], [1]), [0, 0])
