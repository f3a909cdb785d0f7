"""Comparisons, bootstraps and sample-size simulations, against the same work in statsmodels."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy import optimize, special, stats
from timing import Row, contest, print_rows, race

import symdiv as sd

DATA = Path(__file__).parents[1] / "tests/data"


def their_fits(y, X):
    negbin = sm.NegativeBinomial(y, X).fit(disp=0, maxiter=200, skip_hessian=True)
    inflated = sm.ZeroInflatedPoisson(y, X, X).fit(disp=0, maxiter=200, skip_hessian=True)
    return negbin, inflated


def their_divergence(y, X):
    """Fit both models, and sum K(zip : negbin) over the counts that matter and the rows."""
    negbin, inflated = their_fits(y, X)
    rows = X if X.shape[1] > 1 else X[:1]
    k, size = np.arange(40)[:, None], 1 / negbin.params[-1]
    second = stats.nbinom.pmf(k, size, size / (size + negbin.predict(rows)))
    kept = inflated.predict(rows, exog_infl=rows, which="prob-main")
    first = kept * stats.poisson.pmf(k, inflated.predict(rows, exog_infl=rows, which="mean-main"))
    first[0] += 1 - kept
    return len(y) * special.rel_entr(first, second).sum(axis=0).mean(), negbin, inflated


def each(task, size, ours, count, theirs):
    """Compare one of the `count` replicates that `ours` runs with the one that `theirs` does."""
    times = race({"ours": ours, "theirs": lambda: [theirs() for _ in range(5)]}, rounds=3)
    return Row(task, size, times["ours"] / count, "statsmodels", times["theirs"] / 5)


def replicates(rng):
    for mean, zero, n in (2, 0.5, 100), (1, 0.5, 1000), (5, 0.1, 2000):
        truth, ones = sd.distribution("zip", mean=mean, zero=zero), np.ones((n, 1))
        yield each(
            "ZIP against negative binomial: one replicate",
            f"n = {n:,}, mean {mean}",
            lambda truth=truth, n=n: sd.sample_size(truth, "negbin", n=n, workers=1),
            1000,
            lambda m=mean, z=zero, n=n, X=ones: their_divergence(
                rng.poisson(m, n) * (rng.random(n) > z), X
            ),
        )


def comparisons(rng):
    stays, articles = sd.datasets.load_nhanes(), pd.read_csv(DATA / "biochemists.csv").to_numpy()
    X = np.column_stack([np.ones(100_000), rng.normal(size=(100_000, 3))])
    samples = {
        "NHANES": (np.repeat(stays["y"], stays["count"]).to_numpy(), np.ones((10117, 1))),
        "915 rows, 5 features": (articles[:, 0], sm.add_constant(articles[:, 1:])),
        "100,000 rows, 3 features": (
            rng.negative_binomial(2, special.expit(X @ [0.3, 0.2, 0.1, 0]))
            * (rng.random(len(X)) > 0.2),
            X,
        ),
    }
    for size, (y, X) in samples.items():

        def ours(bootstrap=0, y=y, X=X):
            fits = [sd.fit_arrays(X, y, family) for family in ("zip", "negbin")]
            return sd.compare(*fits, bootstrap=bootstrap, workers=1).vuong

        def theirs(y=y, X=X):
            _, *fits = their_divergence(y, X)
            return stats.ttest_1samp(np.subtract(*(f.model.loglikeobs(f.params) for f in fits)), 0)

        def resample(y=y, X=X):
            rows = rng.integers(len(y), size=len(y))
            return their_divergence(y[rows], X[rows])

        task = "Two count fits, their divergence and Vuong's test"
        yield contest(task, size, ours, {"statsmodels": theirs}, rounds=2)
        if len(y) < 100_000:
            yield each("One bootstrap resample of both", size, lambda f=ours: f(200), 200, resample)


def projection():
    truth = sd.specify("normal-mixture", loc=0, scale1=1, scale2=5**0.5, weight1=0.5)
    x, step = np.linspace(-30, 30, 601, retstep=True)

    def theirs():
        masses = step * (stats.norm.pdf(x) + stats.norm.pdf(x, 0, 5**0.5)) / 2
        return optimize.minimize(
            lambda v: -masses @ stats.t.logpdf(x, np.exp(v[0]), v[1], np.exp(v[2])), [2, 0, 0]
        )

    task = "The closest Student t to a normal mixture"
    return contest(task, "one law", lambda: sd.project(truth, "student-t"), {"SciPy": theirs})


def rows():
    rng = np.random.default_rng(0)
    with warnings.catch_warnings(action="ignore"):  # statsmodels' searches overflow on the way
        yield from replicates(rng)
        yield from comparisons(rng)
        yield projection()


if __name__ == "__main__":
    print_rows(rows())
