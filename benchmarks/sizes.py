"""Time every public function and command at a small size, the usual one and ten times that.

The last column is the longest time for which a call would not have noticed Ctrl-C. A call
that takes over a minute is stopped, and marked with a plus.
"""

import argparse
import inspect
import io
import os
import re
import signal
import tempfile
import time
from contextlib import redirect_stderr, suppress
from functools import cache, partial
from pathlib import Path

import numpy as np
from inputs import RESULTS, Inputs
from timing import duration, print_header, print_row

import symdiv as sd

# For each small and usual n, statements in the names of inputs.py.
CASES = {
    (10, 100_000): """
        sd.link("po").kl(theta)
        sd.link("laplace").renyi(theta, 0.7)
        sd.link("hypsecant").renyi(theta, 0.7)
        sd.link("student-t", df=5).kl(theta)
        sd.copula("clayton").kl(a)
        sd.copula("frank").renyi(theta, 0.7)
        sd.copula("student-t", df=5).index(rho)
        compiled.kl(a)
        po.apply(stats.weibull_min(2), theta).ppf(0.3)
        sd.geometric_minimum(stats.expon(), 0.3).pdf(a)
        sd.geometric_maximum(stats.expon(), 0.3).cdf(a)
        sd.distribution("gamma", shape=a, rate=b)
        sd.kl(p, r)
        sd.kl(stats.norm(theta, a), stats.norm(0, b))
        sd.renyi(p, r, 0.7)
        sd.jeffreys(p, r)
        sd.bhattacharyya(p, r)
        sd.hellinger(p, r)
        sd.symmetrised(p, r, "harmonic")
    """,
    (10, 1000): """
        sd.link("yang-prentice").kl(rho, rho[::-1])
        sd.equilibrium(stats.lognorm(0.7)).cdf(a)
        po.parent(stats.expon(), -0.5).sf(a)
        sd.kl(p, law("lognormal", mu=rho, sigma=1))
        sd.kl(law("zip", mean=a, zero=0.3), law("negbin", mean=b, size=2))
        sd.kl(sd.mixture([p, r]), r)
        sd.posterior_kl(law("poisson", mean=a), "negbin")
        sd.screen(*genes)
        sd.rank(*wide)
        sd.plots.volcano(screening)
    """,
    (3, 100): """
        sd.pairwise(p)
        sd.jensen_shannon(p)
        sd.jensen_shannon_bounds(p)
    """,
    (100, 2000): """
        sd.fit_survival(survival, data)
        sd.fit_survival(survival, data, "ph", "partial")
        sd.fit_survival(survival, data, "po", "partial")
        sd.fit_survival("Surv(entry, time, dead) ~ age + strata(site) + cluster(person)", data)
        sd.fit_survival("Surv(entry, time, type='interval2') ~ age + x", data, "probit")
        sd.fit_survival_arrays(X, data.time, data.dead, "cauchy")
        fit.summary()
        fit.check_link()
        fit.predict_survival(data.dropna(), [100, 300])
        fit.predict_quantiles(data.dropna())
        sd.sklearn.SurvivalRegressor().fit(X, target).score(X, target)
        sd.sklearn.InformationSelector(2).fit(X, target)
        sd.rank(survival, data).table
        sd.rank(survival, data, missing="per-subset")
        ranking.bootstrap(50)
        ranking.cross_validate()
        ranking.average().survival()
        average.divergences()
        average.pairwise()
        sd.fit(counts, data, "zinb")
        sd.fit(counts, data, "hurdle-negbin")
        sd.fit("x ~ age + site", data, "laplace")
        sd.fit("ill ~ age + (1 | person)", data, "binomial")
        sd.fit_arrays(X, data.visits, "poisson")
        sd.fit_gee("ill ~ age", data, groups="person", correlation="exchangeable")
        negbin.predict(data)
        sd.specify("negbin", mean=2, size=1, n=n).simulate(100)
        sd.fit_trajectories(growth, data, "person", "wave")
        sd.fit_trajectories("visits ~ wave", data, "person", "wave", 2, "poisson")
        sd.compare(negbin, zip_)
        sd.compare(fit, rival)
        sd.compare(mixture, single)
        sd.statistic_kl(negbin, zip_, "zeros")
        sd.project(zip_, "negbin")
        sd.sample_size(law("zip", mean=3, zero=0.3), "negbin", n=n)
        sd.plots.predicted_curves(fit, point), sd.plots.calibration(fit)
        sd.plots.ranked_information(ranking)
        sd.plots.information_by_size(ranking)
        sd.plots.inclusion(ranking)
        sd.plots.directions(both_ways)
        sd.plots.bootstrap_intervals(intervals)
        sd.plots.pairwise_divergences(average)
        sd.plots.survival_curves(average, point)
        sd.plots.counts(negbin, zip_)
        sd.plots.contributions(comparison)
        sd.plots.trajectories(mixture)
        symdiv("fit", file, survival)
        symdiv("fit --family zinb", file, counts)
        symdiv("rank", file, survival)
        symdiv("screen", file, survival)
        symdiv("compare --family negbin zip --", file, counts)
        symdiv("sample-size --truth zip --rival negbin", file, counts)
    """,
    (100,): """
        sd.datasets.load_pbc(), sd.datasets.load_nhanes()
        sd.scaled_survival_divergence(stats.gamma(3), stats.weibull_min(1.5))
        sd.cumulative_residual_kl(stats.gamma(3), stats.weibull_min(1.5))
        sd.plots.link_divergence(), sd.plots.link_density(), sd.plots.step_density()
        sd.plots.chances(study), sd.plots.sample_sizes({0.3: study})
        defined().kl()
        defined().symmetry()
        symdiv("derive 1-(1-u)^a -p a=(0,oo)")
        symdiv("demo")
        symdiv("verify")
    """,
}

PATIENCE = 60  # seconds


class Impatience(BaseException):
    """Ends a call as Ctrl-C would."""


def bind(statement, inputs):
    """Return a function that runs a statement, whose inputs are built beforehand."""
    code = compile(statement, statement, "eval")
    names = set(re.findall(r"(?<![.\w])\w+", re.sub(r"\".*?\"|'.*?'", "", statement)))
    for name in names & RESULTS.keys() - vars(inputs).keys():
        setattr(inputs, name, bind(RESULTS[name], inputs)())
    return partial(eval, code, {name: getattr(inputs, name, None) for name in names})


def watch(call, clock):
    """Return the time of a call, and the longest stretch in which it handled no signal."""
    moments = [clock()]

    def note(*_):
        moments.append(clock())
        if moments[-1] - moments[0] > PATIENCE:
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise Impatience

    signal.signal(signal.SIGALRM, note)
    signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)
    try:
        with redirect_stderr(io.StringIO()), suppress(Impatience):
            call()
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
    moments.append(clock())
    return moments[-1] - moments[0], np.diff(moments).max()


def measure(statement, sizes, inputs, clock):
    """Return the table's cells. The first call pays for imports and tables."""
    calls = [bind(statement, inputs(n)) for n in sizes]
    first, deaf = watch(calls[0], clock)
    times = []
    for call in calls:
        runs = [watch(call, clock)]
        runs += [watch(call, clock) for _ in range(min(5, int(0.1 / runs[0][0])))]
        times.append(duration(min(runs)[0]) + "+" * (min(runs)[0] > PATIENCE))
        deaf = max(deaf, min(runs)[1])
    shown = " / ".join(f"{n:,}" for n in sizes) * (len(sizes) > 1)
    return shown, duration(first), *times, *[""] * (3 - len(times)), duration(deaf)


def untimed():
    """Return the public functions that no statement calls."""
    text = "".join(CASES.values())
    return [
        name
        for module in (sd, sd.plots, sd.datasets)
        for name in module.__all__
        if inspect.isfunction(getattr(module, name)) and f".{name}(" not in text
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="time only statements that match")
    parser.add_argument("--cpu", action="store_true", help="use CPU time, on a busy machine")
    args = parser.parse_args()
    clock = time.process_time if args.cpu else time.perf_counter
    print_header("Call", "n", "First", "Small", "Usual", "Ten times", "Deaf for")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["SYMDIV_CACHE"] = folder
        inputs = cache(partial(Inputs, folder=Path(folder)))
        for sizes, statements in CASES.items():
            sizes = (*sizes, *(10 * usual for usual in sizes[1:]))
            for statement in filter(None, map(str.strip, statements.splitlines())):
                if re.search(args.pattern, statement):
                    shown = statement.replace("|", r"\|")
                    print_row(f"`{shown}`", *measure(statement, sizes, inputs, clock))
    if missing := untimed():
        raise SystemExit(f"not timed: {', '.join(missing)}")


if __name__ == "__main__":
    main()
