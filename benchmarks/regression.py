"""Time the regressions against statsmodels and SciPy, run to the same optimum."""

import time
import warnings
from functools import partial

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy import stats
from statsmodels.discrete.truncated_model import TruncatedLFNegativeBinomialP, TruncatedLFPoisson
from timing import Row, contest, print_rows, race

import symdiv as sd

FORMULA = "y ~ a + b + c + d + e"
ZEROS = {"zero_coef": [-0.5, 0.5, 0, 0, 0, 0]}
TRUTHS = {
    "poisson": {},
    "negbin": {"size": 2},
    "zip": ZEROS,
    "zinb": ZEROS | {"size": 2},
    "hurdle-poisson": ZEROS,
    "hurdle-negbin": ZEROS | {"size": 2},
    "binomial": {},
    "normal": {"scale": 1},
    "laplace": {"scale": 1},
}
#: For each family, statsmodels' model and the options that take it to the optimum.
PEERS = {
    "poisson": (sm.Poisson, {}),
    "negbin": (sm.NegativeBinomial, {"gtol": 1e-6}),
    "zip": (sm.ZeroInflatedPoisson, {"gtol": 1e-6}),
    "zinb": (sm.ZeroInflatedNegativeBinomialP, {"gtol": 1e-6}),
    "hurdle-poisson": (TruncatedLFPoisson, {"gtol": 1e-6}),
    "hurdle-negbin": (TruncatedLFNegativeBinomialP, {"gtol": 1e-6}),
    "binomial": (sm.Logit, {}),
}


def sample(family, n):
    X = np.random.default_rng(0).normal(size=(n, 5))
    truth = sd.specify(family, X=X, coef=[0.7, -0.3, -0.1, 0, 0.2, 0.4], **TRUTHS[family])
    return X, truth.simulate(seed=1)


def statsmodels_loglik(family, y, design):
    """Fit with statsmodels. A hurdle is a logit and a truncated count."""
    model, options = PEERS[family]
    parts = (design, design) if family in ("zip", "zinb") else (design,)
    loglik = model(y, *parts).fit(disp=False, maxiter=500, **options).llf
    if family.startswith("hurdle"):
        loglik += sm.Logit(y > 0, design).fit(disp=False).llf
    return loglik


def statsmodels_formula(family, data):
    parsed = sm.OLS.from_formula(FORMULA, data)
    return statsmodels_loglik(family, parsed.endog, parsed.exog)


def fit_row(task, n, ours, theirs):
    """Race two calls that return the same log-likelihood. A slow peer runs only once."""
    start = time.perf_counter()
    loglik = theirs()
    seconds = time.perf_counter() - start
    assert abs(loglik - ours()) < 1e-3, f"{task}: the optima differ"
    if seconds < 0.5:
        return contest(task, f"{n:,} rows", ours, {"statsmodels": theirs})
    return Row(task, f"{n:,} rows", race({0: ours}, rounds=2)[0], "statsmodels", seconds)


def likelihood_rows(family, n, formulas=True):
    X, y = sample(family, n)
    theirs = partial(statsmodels_loglik, family, y, sm.add_constant(X))
    yield fit_row(f"{family}, arrays", n, lambda: sd.fit_arrays(X, y, family).loglik, theirs)
    if formulas:
        data = pd.DataFrame(X, columns=list("abcde")).assign(y=y)
        theirs = partial(statsmodels_formula, family, data)
        yield fit_row(f"{family}, formula", n, lambda: sd.fit(FORMULA, data, family).loglik, theirs)


def replicate_rows(n=200, batch=200):
    """Draw from a ZIP, and fit both it and the negative binomial."""
    rng, ones = np.random.default_rng(0), np.ones((n, 1))
    truth = sd.specify("zip", mean=2, zero=0.5, n=n)
    fits = [sd.fit_arrays(None, truth.simulate(seed=rng), name) for name in ("zip", "negbin")]
    counts = np.arange(25)
    chances = truth.laws()[0].pdf(counts)
    tabulated = [fit.refit(counts, chances) for fit in fits]

    def one_by_one():
        for _ in range(batch):
            y = truth.simulate(seed=rng)
            for fit in fits:
                fit.refit(y)

    def as_tables():
        tables = rng.multinomial(n, chances, batch)
        for fit in tabulated:
            fit.refit_laws(tables)

    def theirs():
        for _ in range(5):
            y = rng.poisson(2, n) * (rng.random(n) < 0.5)
            sm.ZeroInflatedPoisson(y, ones).fit(disp=False)
            sm.NegativeBinomial(y, ones).fit(disp=False)

    times = race({"refit": one_by_one, "refit_laws": as_tables, "peer": theirs})
    for way in ("refit", "refit_laws"):
        task = f"ZIP against NB replicate, {way}"
        yield Row(task, f"{n} rows", times[way] / batch, "statsmodels", times["peer"] / 5)


def location_rows(n):
    X, y = sample("laplace", n)
    design, size = sm.add_constant(X), f"{n:,} rows"
    for family, model in (("normal", sm.OLS), ("laplace", sm.QuantReg)):
        peers = {"statsmodels": lambda model=model: model(y, design).fit()}
        yield contest(f"{family}, arrays", size, partial(sd.fit_arrays, X, y, family), peers)
    ours, peers = partial(sd.fit_arrays, None, y, "student-t"), {"SciPy": partial(stats.t.fit, y)}
    yield contest("student-t, no features", size, ours, peers, rounds=2)


def gee_row(n=2000):
    X, y = sample("binomial", n)
    data = pd.DataFrame(X, columns=list("abcde")).assign(y=y, id=np.arange(n) // 4)

    def theirs():
        options = {"family": sm.families.Binomial(), "cov_struct": sm.cov_struct.Exchangeable()}
        return sm.GEE.from_formula(FORMULA, "id", data, **options).fit()

    ours = partial(sd.fit_gee, FORMULA, data, groups="id", correlation="exchangeable")
    return contest("exchangeable GEE, formula", f"{n:,} rows", ours, {"statsmodels": theirs})


def rows():
    with warnings.catch_warnings(action="ignore"):
        for family in PEERS:
            yield from likelihood_rows(family, 1000)
        yield from replicate_rows()
        yield from location_rows(1000)
        yield from location_rows(50_000)
        yield gee_row()
        for family in ("poisson", "negbin", "binomial", "zip"):
            yield from likelihood_rows(family, 1_000_000, formulas=family != "zip")


if __name__ == "__main__":
    print_rows(rows())
