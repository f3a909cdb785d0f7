"""Inputs of any size for sizes.py, unlike those that the code was tuned on."""

import io
import shlex
from contextlib import redirect_stdout
from functools import cached_property

import numpy as np
import pandas as pd
import sympy
from scipy import stats
from scipy.special import expit

import symdiv as sd
from symdiv.cli import main


class Inputs:
    """Each attribute is a name that a statement may use, built when it is first needed."""

    sd, stats, law = sd, stats, staticmethod(sd.distribution)
    survival = "Surv(time, dead) ~ age + log(dose) + site + x + z"
    counts = "visits ~ age + log(dose) + site"
    growth = "score ~ wave"
    point = {"age": 60, "dose": 2, "site": "b", "x": 0, "z": 1}  # noqa: RUF012

    def __init__(self, n, folder):
        self.n, self.folder, self.rng = n, folder, np.random.default_rng(n)
        self.theta = 3 * self.rng.standard_t(4, n)
        self.a, self.b = self.rng.lognormal(0.5, 0.8, (2, n))
        self.rho = self.rng.uniform(-0.95, 0.95, n)
        self.po, self.ph = sd.link("po"), sd.link("ph")

    @cached_property
    def data(self):
        """Skewed and correlated features, a category, tied times and a few gaps."""
        rng, n = self.rng, self.n
        age, x, site = rng.uniform(30, 80, n), rng.standard_t(5, n), rng.integers(3, size=n)
        effect = (age - 55) / 30 + np.log(self.a) / 2 + site / 4
        person = np.arange(n) // 5
        frailty, kind = rng.normal(size=n)[person], rng.integers(2, size=n)[person]
        mean = np.exp(effect / 2 + frailty / 2)
        time = np.ceil(300 * rng.weibull(1.3, n) * np.exp(-effect))
        columns = {
            "time": time,
            "entry": np.floor(time * rng.random(n) ** 3),
            "dead": rng.random(n) < 0.65,
            "age": age,
            "dose": self.a,
            "site": np.array(["a", "b", "c"])[site],
            "x": x,
            "z": np.where(rng.random(n) < 0.02, np.nan, x + rng.normal(size=n)),
            "visits": rng.poisson(mean) * (rng.random(n) < 0.75),
            "ill": rng.random(n) < expit(effect + frailty - 1),
            "person": person,
            "wave": np.arange(n) % 5,
            "score": frailty + kind * (np.arange(n) % 5) + rng.normal(size=n),
        }
        return pd.DataFrame(columns)

    @cached_property
    def X(self):
        return self.data[["age", "dose", "x"]].to_numpy()

    @cached_property
    def genes(self):
        """`n` features of 250 subjects, with their times and events."""
        outcome = Inputs(250, self.folder).data
        return self.rng.gamma(2, size=(250, self.n)), outcome["time"], outcome["dead"]

    @cached_property
    def wide(self):
        """A formula with about `n` subsets, and its data."""
        X, time, dead = self.genes
        data = pd.DataFrame(X[:, : round(np.log2(self.n))]).add_prefix("g")
        return "Surv(time, dead) ~ .", data.assign(time=time, dead=dead)

    @cached_property
    def file(self):
        self.data.to_csv(path := self.folder / f"{self.n}.csv", index=False)
        return path

    def symdiv(self, command, *arguments):
        with redirect_stdout(io.StringIO()):
            if main([*shlex.split(command), *map(str, arguments)]):
                raise RuntimeError(f"symdiv {command} failed")

    def defined(self):
        """Return a new link, so that nothing has been derived for it."""
        u, a = sympy.symbols("u a")
        return sd.symbolic.SurvivalLink(1 - (1 - u) ** a, u, {a: sympy.Interval.open(0, sympy.oo)})


RESULTS = {
    "p": "law('gamma', shape=a, rate=b)",
    "r": "law('gamma', shape=b, rate=1)",
    "fit": "sd.fit_survival(survival, data)",
    "rival": "sd.fit_survival(survival, data, 'ph')",
    "ranking": "sd.rank(survival, data)",
    "both_ways": "sd.rank(survival, data, 'ph')",
    "average": "ranking.average()",
    "intervals": "ranking.bootstrap(40)",
    "screening": "sd.screen(*genes)",
    "negbin": "sd.fit(counts, data, 'negbin')",
    "zip_": "sd.fit(counts, data, 'zip')",
    "mixture": "sd.fit_trajectories(growth, data, 'person', 'wave')",
    "single": "sd.fit_trajectories(growth, data, 'person', 'wave', 1)",
    "comparison": "sd.compare(negbin, zip_, bootstrap=0)",
    "study": "sd.sample_size(law('zip', mean=3, zero=0.3), 'negbin', n=[n], replicates=50)",
    "target": "data[['dead', 'time']].to_records(index=False)",
    "compiled": "defined().compile()",
}
