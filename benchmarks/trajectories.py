"""Time mixtures of trajectories, with default settings, against peers given as many starts.

Growth mixtures have complete cases and a free mean at each time, which is the peers' model, and run
on one thread. A sample of each peer's starts is timed.
"""

import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import optimize, special
from sklearn.mixture import GaussianMixture
from stepmix.stepmix import StepMix
from threadpoolctl import threadpool_limits
from timing import Row, print_rows, race

import symdiv as sd

DATA = Path(__file__).parents[1] / "tests/data"
BEST_ZIP = -3784.4511


def simulate(subjects, times, classes):
    """Draw overlapping classes of straight lines, with a random intercept."""
    rng = np.random.default_rng(subjects)
    lines = 1.5 * rng.normal(size=(classes, 2)) @ [np.ones(times), np.linspace(0, 1, times)]
    noise = rng.normal(size=(subjects, times)) + rng.normal(size=(subjects, 1))
    return lines[rng.integers(classes, size=subjects)] + 0.7 * noise


def as_long(wide, times):
    who, visit = np.indices(wide.shape).reshape(2, -1)
    return pd.DataFrame({"id": who, "t": times[visit], "y": wide.ravel()})


def mean_seconds(call, most, budget=5):
    """Return the mean time of a call on the seeds 0, 1, ..., as many as the budget allows."""
    begin = time.perf_counter()
    for done in range(1, most + 1):
        call(done - 1)
        if (seconds := time.perf_counter() - begin) > budget:
            break
    return seconds / done


def growth_rows(wide, classes):
    def stepmix(seed):  # from its default start, a large sample never leaves the one-class fit
        options = {"init_params": "kmeans", "progress_bar": 0, "verbose": 0}
        StepMix(classes, measurement="gaussian_tied", random_state=seed, **options).fit(wide)

    def scikit_learn(seed):  # its default tolerance stops EM well short of an optimum
        options = {"covariance_type": "tied", "tol": 1e-10, "max_iter": 1000}
        GaussianMixture(classes, random_state=seed, **options).fit(wide)

    data = as_long(wide, np.arange(wide.shape[1]))
    ours = partial(sd.fit_trajectories, "y ~ C(t)", data, "id", "t", classes, workers=1)
    starts, seconds = ours().starts, race({"ours": ours}, rounds=2)["ours"]
    task = f"Growth mixture, {classes} classes, {starts} starts"
    size = "{:,} subjects, {} times".format(*wide.shape)
    for name, peer in ("StepMix", stepmix), ("scikit-learn", scikit_learn):
        with warnings.catch_warnings(action="ignore"):
            yield Row(task, size, seconds, name, starts * mean_seconds(peer, starts))


def zip_by_bfgs(wide, times, classes, seed):
    """Maximise the ZIP mixture's likelihood from one start, with its gradient in NumPy."""
    seen, y = ~np.isnan(wide)[:, None], np.nan_to_num(wide)[:, None]
    powers = times ** np.arange(3)[:, None]

    def loss(theta):
        mean, zero, prior = np.split(theta.reshape(classes, 6), [3, 5], axis=1)
        eta, logit, prior = mean @ powers, zero @ powers[:2], special.log_softmax(prior[:, 0])
        rate = np.exp(np.minimum(eta, 50))
        odds = np.where(y == 0, np.logaddexp(logit, -rate), y * eta - rate)
        joint = np.sum((odds + special.log_expit(-logit)) * seen, axis=2) + prior
        posterior = special.softmax(joint, axis=1)
        weights, extra = posterior[..., None] * seen, (y == 0) * special.expit(logit + rate)
        slopes = [
            np.sum(weights * (1 - extra) * (y - rate), axis=0) @ powers.T,
            np.sum(weights * (extra - special.expit(logit)), axis=0) @ powers[:2].T,
            np.sum(posterior - np.exp(prior), axis=0),
        ]
        return -special.logsumexp(joint, axis=1).sum(), -np.column_stack(slopes).ravel()

    start = np.random.default_rng(seed).normal([2, 0, 0, -1, 0, 0], 0.5, (classes, 6))
    return optimize.minimize(loss, start.ravel(), jac=True, method="BFGS")


def zip_row():
    """Time the slowest of ten seeds, on all the CPUs."""
    wide, times = pd.read_csv(DATA / "rwm498.csv", index_col="id").to_numpy(), np.linspace(-1, 1, 5)
    model = "y ~ t + I(t**2) | t", as_long(wide, times), "id", "t", 6, "zip"
    runs = []
    for seed in range(10):
        begin = time.perf_counter()
        fit = sd.fit_trajectories(*model, seed=seed)
        runs.append((time.perf_counter() - begin, fit.starts, fit.loglik >= BEST_ZIP))
    seconds, starts, _ = max(runs)
    task = f"ZIP mixture, 6 classes, best optimum for {sum(run[2] for run in runs)} seeds of 10"
    theirs = starts * mean_seconds(partial(zip_by_bfgs, wide, times, 6), starts)
    return Row(task, "498 subjects, 5 times", seconds, "SciPy BFGS", theirs)


def rows():
    bilirubin = pd.read_csv(DATA / "pbc4.csv").filter(like="bili").dropna()
    with threadpool_limits(1):
        yield from growth_rows(np.log(bilirubin.to_numpy()), 2)
        yield from growth_rows(simulate(3000, 5, 3), 3)
        yield from growth_rows(simulate(20_000, 4, 2), 2)
        yield zip_row()


if __name__ == "__main__":
    print_rows(rows())
