"""Simulated studies of every design, and their full likelihood straight from its definition."""

import numpy as np
from scipy import optimize, stats

LAWS = {
    "po": stats.logistic,
    "ph": stats.gumbel_l,
    "reversed-ph": stats.gumbel_r,
    "probit": stats.norm,
    "laplace": stats.laplace,
    "cauchy": stats.cauchy,
    "hypsecant": stats.hypsecant,
    "student-t(df=3)": stats.t(3),
}
DESIGNS = ("right", "ties", "truncated", "left", "visits", "interval", "truncated-interval")
BETA = np.array([0.8, -0.5])


def baseline(time):
    """Return the true h, which maps times in (0, ∞) to the whole line."""
    return (time - 1 / time) / 2


def study(design, n, rng, link="po", beta=BETA):
    """Return the arguments of `fit_survival_arrays`, for a normal feature and a binary one."""
    size = 4 * n + 50
    X = np.c_[rng.normal(size=size), rng.random(size) < 0.5]
    time = np.exp(np.arcsinh(LAWS[link].rvs(size=size, random_state=rng) - X @ beta))
    late = design.startswith("truncated") & (rng.random(size) < 0.7)
    entry = late * rng.exponential(0.7, size)
    kept = np.flatnonzero(time > entry)[:n]
    X, time, entry = X[kept], time[kept], entry[kept]
    end = entry + rng.exponential(5, n)
    data = {"X": X, "time": np.minimum(time, end), "event": time <= end, "link": link}
    if design == "ties":
        time, end = np.ceil(2 * time) / 2, np.ceil(2 * end) / 2
        data |= {"time": np.minimum(time, end).clip(max=2), "event": time <= end.clip(max=2)}
    elif design == "left":
        limit = rng.uniform(0.2, 0.9, n)
        data |= {"time": np.maximum(time, limit), "lower": np.where(time > limit, time, -np.inf)}
        data["event"] = None
    elif design in ("visits", "interval", "truncated-interval"):
        gaps = np.full((n, 6), 0.5) if design == "visits" else rng.uniform(0.1, 0.9, (n, 6))
        visits = entry[:, None] + gaps.cumsum(axis=1)
        before, missed = visits < time[:, None], rng.random((n, 6)) < 0.3
        lower = np.where(before & ~missed, visits, entry[:, None]).max(axis=1)
        upper = np.where(before | missed, np.inf, visits).min(axis=1)
        data |= {"time": np.where(lower > entry, upper, upper.clip(max=1e3)), "lower": lower}
        data["event"] = None
    return data | ({"entry": entry} if design.startswith("truncated") else {})


def log_probabilities(beta, rises, times, data):
    """Return each row's term, for a baseline that starts at -∞ and has one level at each time."""
    law, time, effects = LAWS[data["link"]], data["time"], data["X"] @ beta + data.get("offset", 0)
    levels = np.r_[-np.inf, np.cumsum(rises)]

    def survival(at, side="right"):
        return np.where(at == np.inf, 0, law.sf(levels[np.searchsorted(times, at, side)] + effects))

    lower = data.get("lower", time)
    upper = time if data["event"] is None else np.where(data["event"], time, np.inf)
    start = np.where(lower == upper, survival(lower, "left"), survival(lower))
    return np.log((start - survival(upper)) / survival(data.get("entry", -np.inf)))


@np.errstate(all="ignore")  # the optimiser tries wild steps
def maximise(data, times):
    """Return the coefficients and log-likelihood that a general optimiser finds."""
    count, weights = data["X"].shape[1], data.get("weights", 1)

    def loss(values):
        terms = log_probabilities(values[:count], values[count:], times, data)
        return -np.sum(weights * np.nan_to_num(terms, nan=-1e3, neginf=-1e3))

    start = np.r_[np.zeros(count), -2, np.full(len(times) - 1, 3 / len(times))]
    bounds = [(None, None)] * (count + 1) + [(0, None)] * (len(times) - 1)
    found = optimize.minimize(
        loss,
        start,
        method="SLSQP",
        jac="3-point",
        bounds=bounds,
        tol=1e-13,
        options={"maxiter": 500},
    )
    return found.x[:count], -found.fun
