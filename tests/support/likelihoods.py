"""The survival likelihoods written straight from their definitions, and data to try them on."""

import numpy as np
from scipy import optimize, stats

import symdiv as sd

PBC_FORMULA = "Surv(time, status == 2) ~ age + edema + log(albumin) + log(bili) + log(protime)"
LAWS = {
    "po": stats.logistic,
    "ph": stats.gumbel_l,
    "reversed-ph": stats.gumbel_r,
    "probit": stats.norm,
}
ESTIMATORS = [(link, "mle") for link in LAWS] + [("ph", "partial"), ("po", "partial")]


def simulate(n, p, seed=0, distinct=None):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p))
    time = np.exp(rng.logistic(size=n) - X @ np.linspace(0.8, -0.5, p))
    if distinct:
        time = np.ceil(stats.rankdata(time) * distinct / n)
    return X, time, rng.random(n) < 0.7


def partial(beta, X, time, event, link):
    """Sum over every risk set. Cox's likelihood is the case in which the odds stay at zero."""
    risk, odds, loglik = np.exp(X @ beta), 0, 0
    for t in np.unique(time[event]):
        tied = event & (time == t)
        for k in range(tied.sum()):
            weight = risk / (1 + risk * odds)
            total = weight[time >= t].sum() - k / tied.sum() * weight[tied].sum()
            loglik += np.log(weight[tied]).mean() - np.log(total)
            odds += (link == "po") / total
    return loglik


def baseline_variance(beta, X, time, event):
    """Return the variance that the estimated baseline odds add to the partial score."""
    risk, odds, slopes, steps = np.exp(X @ beta), 0, np.zeros(len(beta)), []
    for t in np.unique(time[event]):
        tied = event & (time == t)
        for k in range(tied.sum()):
            weight = risk / (1 + risk * odds)
            shares = weight * ((time >= t) - k / tied.sum() * tied)
            scores = (1 - odds * weight)[:, None] * X - weight[:, None] * slopes
            shift = np.cov(scores.T, -weight, aweights=shares, bias=True)[-1, :-1]
            total = shares.sum()
            steps.append((total, shift, 1 + shares @ weight / total**2))
            odds, slopes = odds + 1 / total, slopes - shares @ scores / total**2
    later, variance = np.zeros(len(beta)), 0
    for total, shift, growth in reversed(steps):
        variance += np.outer(later, later) / total**2
        later = shift + growth * later
    return variance


@np.errstate(all="ignore")  # the optimiser tries wild steps
def full(beta, X, time, event, link):
    """Maximise over the intercepts with a general optimiser."""
    law, times = LAWS[link], np.unique(time[event])
    place = np.searchsorted(times, time, side="right")
    free = len(times) - (not (~event & (time >= times[-1])).any())

    def loss(values):
        h = np.r_[-np.inf, np.cumsum(np.r_[values[0], np.exp(values[1:])]), np.inf]
        upper = np.where(event, law.cdf(h[place] + X @ beta), 1)
        return -np.log(upper - law.cdf(h[place - event] + X @ beta)).sum()

    start = np.r_[-1, np.full(free - 1, -1.0)]
    return -optimize.minimize(loss, start, jac="3-point", options={"gtol": 1e-8}).fun


def derivatives(function, beta, step=1e-3):
    """Return the gradient and Hessian by central differences."""
    moves = step * np.eye(len(beta))
    gradient = [(function(beta + a / 10) - function(beta - a / 10)) / (step / 5) for a in moves]
    corners = [(1, 1), (1, -1), (-1, 1), (-1, -1)]
    hessian = [
        [sum(i * j * function(beta + i * a + j * b) for i, j in corners) for b in moves]
        for a in moves
    ]
    return np.array(gradient), np.array(hessian) / (4 * step**2)


def assert_same_fit(first: sd.SurvivalFit, second: sd.SurvivalFit, units=1):
    assert first.converged
    assert second.converged
    se = first.se.to_numpy()
    np.testing.assert_allclose((second.coef.to_numpy() * units - first.coef) / se, 0, atol=1e-7)
    np.testing.assert_allclose(second.se * np.abs(units), se, rtol=1e-6)
    np.testing.assert_allclose(second.loglik, first.loglik, rtol=1e-10)
