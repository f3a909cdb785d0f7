"""Simulated long data, and the likelihood of a mixture of trajectories written out with SciPy."""

import numpy as np
import pandas as pd
from scipy import special, stats

TIMES = np.array([0, 0.5, 1])


def simulated(family, subjects=80, seed=0, missing=0.15):
    """Return two classes, with a feature x of the subject and an offset o of the row."""
    rng = np.random.default_rng(seed)
    who, visit = np.divmod(np.arange(3 * subjects), 3)
    x, t, o = rng.normal(size=subjects), TIMES[visit], rng.uniform(-0.2, 0.2, len(who))
    high = (rng.logistic(size=subjects) < x - 0.3)[who]
    if family == "normal":
        y = high * (3 + 2 * t) + o + rng.normal(size=subjects)[who] / 2 + rng.normal(size=len(t))
    elif family.endswith("two-part"):
        y = np.maximum(np.rint(3 + high * (6 + 2 * t) + o + rng.normal(0, 1.5, len(t))), 1)
    else:
        y = rng.poisson(np.exp(1 + high * (1 + t / 2) + o)).astype(float)
    if family not in ("normal", "poisson"):
        y[rng.random(len(y)) < 0.35] = 0
    y[(rng.random(len(y)) < missing) & (visit != who % 3)] = np.nan
    return pd.DataFrame({"id": who, "t": t, "x": x[who], "o": o, "y": y})


def row_logliks(family, y, eta, logit, sd):
    """Return the log-likelihood of outcomes that are independent."""
    if family == "poisson":
        return stats.poisson.logpmf(y, np.exp(eta))
    zero = special.expit(logit)
    if family == "zip":
        return np.log(zero * (y == 0) + (1 - zero) * stats.poisson.pmf(y, np.exp(eta)))
    if family == "hurdle-poisson":
        rest = stats.poisson.pmf(y, np.exp(eta)) / stats.poisson.sf(0, np.exp(eta))
    elif family == "two-part":
        rest = stats.norm.pdf(y, eta, sd)
    else:
        low, high = (np.where(y > 1, y - 0.5, -np.inf) - eta) / sd, (y + 0.5 - eta) / sd
        rest = special.ndtr(np.where(low > 0, -low, high)) - special.ndtr(
            np.where(low > 0, -high, low)
        )
    return np.log(np.where(y == 0, zero, (1 - zero) * rest))


def joint_logliks(family, values, data):
    """Return log P(class) and log f(y | class) for "y ~ t + offset(o)" with membership "x".

    There are two classes, and `values` are in the order of a fit's table.
    """
    y, t, o = (data[name].to_numpy().reshape(-1, 3) for name in "yto")
    width = 2 if family in ("normal", "poisson") else 4
    own, shared, logit = values[: 2 * width].reshape(2, -1), values[2 * width : -2], values[-2:]
    seen, logliks = ~np.isnan(y), np.empty((len(y), 2))
    for k, coef in enumerate(own):
        eta = coef[0] + coef[1] * t + o
        if family != "normal":
            rows = row_logliks(family, y, eta, coef[-2] + coef[-1] * t, np.sqrt(shared))
            logliks[:, k] = rows.sum(axis=1, where=seen)
            continue
        cov = shared[[[0, 1, 3], [1, 2, 4], [3, 4, 5]]]
        for pattern in np.unique(seen, axis=0):
            alike = (seen == pattern).all(axis=1)
            residuals, block = (y - eta)[np.ix_(alike, pattern)], cov[np.ix_(pattern, pattern)]
            logliks[alike, k] = stats.multivariate_normal.logpdf(residuals, cov=block)
    odds = logit[0] + logit[1] * data.x.to_numpy()[::3]
    return special.log_expit(np.column_stack([-odds, odds])), logliks


def marginal_logliks(family, values, data):
    return special.logsumexp(sum(joint_logliks(family, values, data)), axis=1)
