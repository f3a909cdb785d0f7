"""The generated row likelihoods, against textbook formulas differentiated in high precision."""

from functools import cache

import mpmath as mp
import numpy as np
import pytest

from symdiv.kernels import Variant, available_variants
from symdiv.models._likelihoods import RowLikelihood

TRIALS = 30_000_000


def poisson(y, eta):
    return mp.exp(y * eta - mp.exp(eta)) / mp.factorial(y)


def negbin(y, eta, shape):
    size, mean = 1 / mp.expm1(shape), mp.exp(eta)
    p = size / (size + mean)
    return mp.binomial(y + size - 1, y) * p**size * (1 - p) ** y


def inflated(count):
    def mass(y, eta, logit, *shape):
        return mp.sigmoid(logit) * (y == 0) + mp.sigmoid(-logit) * count(y, eta, *shape)

    return mass


def hurdle(count):
    def mass(y, eta, logit, *shape):
        positive = count(y, eta, *shape) / (1 - count(0, eta, *shape))
        return mp.sigmoid(-logit) * positive if y else mp.sigmoid(logit)

    return mass


def binomial(cdf):
    return lambda y, eta: mp.binomial(TRIALS, y) * cdf(eta) ** y * cdf(-eta) ** (TRIALS - y)


def normal(y, loc, log_scale):
    return mp.npdf(y, loc, mp.exp(log_scale))


def student(y, loc, log_scale, shape):
    df, scale = 1 / mp.expm1(shape), mp.exp(log_scale)
    kernel = (1 + ((y - loc) / scale) ** 2 / df) ** (-(df + 1) / 2)
    return kernel / (scale * mp.sqrt(df) * mp.beta(0.5, df / 2))


def mixture(y, loc, first, second, logit):
    return mp.sigmoid(logit) * normal(y, loc, first) + mp.sigmoid(-logit) * normal(y, loc, second)


COUNTS, REALS = (0, 0, 1, 2, 7, 300), (-40, -0.3, 0, 1.1)
LOGS, LOGITS, SCALES = (-25, -3, -0.2, 1, 5.5), (-30, -1, 0.5, 20), (-1, 0.2, 3)
SHAPES = (1e-13, 1e-6, 0.004, 0.06, 0.7, 4, 15)
CASES = {
    "poisson": (poisson, COUNTS, LOGS),
    "negbin": (negbin, COUNTS, LOGS, SHAPES),
    "zip": (inflated(poisson), COUNTS, LOGS, LOGITS),
    "zinb": (inflated(negbin), COUNTS, LOGS, LOGITS, SHAPES),
    "hurdle-poisson": (hurdle(poisson), COUNTS, LOGS, LOGITS),
    "hurdle-negbin": (hurdle(negbin), COUNTS, LOGS, LOGITS, SHAPES),
    "binomial-logit": (binomial(mp.sigmoid), (0, 1, 47_000), (-40, -6.44, 0, 9)),
    "binomial-probit": (binomial(mp.ncdf), (0, 1, 47_000), (-30, -2.95, 0, 9)),
    "normal": (normal, REALS, REALS, SCALES),
    "student-t": (student, REALS, REALS, SCALES, SHAPES),
    "normal-mixture": (mixture, REALS, REALS, SCALES, SCALES, LOGITS),
}


@cache
def expected(name):
    density, *choices = CASES[name]
    rng, k = np.random.default_rng(1), len(choices) - 1
    points = np.array([rng.choice(values, 21) for values in choices], dtype=float)
    units = np.eye(k, dtype=int)
    orders = [0 * units[0], *units, *(units[i] + units[j] for i in range(k) for j in range(i + 1))]

    def term(order, y, *predictors):
        def loglik(*point):
            return mp.log(density(y, *point))

        value = mp.diff(loglik, predictors, order.tolist(), h=mp.mpf("1e-22"))
        return float(-value if order.sum() == 2 else value)

    with mp.workdps(50):
        return points, [[term(order, *map(mp.mpf, row)) for row in points.T] for order in orders]


@pytest.mark.parametrize("variant", available_variants())
@pytest.mark.parametrize("name", CASES)
def test_terms_match_the_textbook(name, variant):
    (y, *predictors), terms = expected(name)
    likelihood = RowLikelihood(name, Variant(variant))
    got = likelihood.derivatives(y, predictors, TRIALS)
    got[0] += likelihood.constants(y, TRIALS)
    error = abs(got - terms) / (1 + np.abs(terms) + abs(y) * np.log(2 + abs(y)))
    assert error.max() < 1e-11


@pytest.mark.parametrize(("wide", "narrow"), [("negbin", "poisson"), ("student-t", "normal")])
def test_a_shape_of_zero_is_the_simpler_family(wide, narrow):
    y, wide, narrow = np.arange(30.0), RowLikelihood(wide), RowLikelihood(narrow)
    predictors = [1.3] * narrow.predictors
    got = wide.derivatives(y, [*predictors, 0])
    assert np.isfinite(got).all()
    assert got[0] + wide.constants(y) == pytest.approx(
        narrow.derivatives(y, predictors)[0] + narrow.constants(y), rel=1e-14
    )
