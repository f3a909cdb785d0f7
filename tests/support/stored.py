"""One of everything that can be pickled. Run this file to store them in a new format."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd

import symdiv as sd
from symdiv.models.results import FORMAT

SURVIVAL = "Surv(time, status == 2) ~ age + C(sex) + log(bili)"
PANEL = pd.DataFrame({"id": np.arange(120) // 3, "t": np.arange(120) % 3})


def make_objects():
    """Return the objects by name."""
    pbc, rng = sd.datasets.load_pbc()[:80], np.random.default_rng(0)
    panel = PANEL.assign(y=rng.poisson(1 + 4 * (PANEL["id"] % 2) + PANEL["t"]))
    panel["high"] = panel["y"] > 3
    fit, ranking = sd.fit_survival(SURVIVAL, pbc), sd.rank(SURVIVAL, pbc)
    counts = [sd.fit("y ~ t", panel, family) for family in ("poisson", "negbin", "zip")]
    truth = sd.distribution("zip", mean=2, zero=0.5)
    return {
        "survival": fit,
        "summary": fit.summary(),
        "ranking": ranking,
        "average": ranking.average(),
        "bootstrap": ranking.bootstrap(40),
        "validation": ranking.cross_validate(3),
        "screening": sd.screen(pbc[["age", "bili"]], pbc["time"], pbc["status"] == 2),
        "regression": counts[2],
        "mixed": sd.fit("high ~ t + (1 | id)", panel, "binomial"),
        "gee": sd.fit_gee("high ~ t", panel, groups="id"),
        "trajectories": sd.fit_trajectories("y ~ t", panel, "id", "t", family="poisson", starts=4),
        "comparison": sd.compare(counts[1], counts[2], bootstrap=40),
        "comparisons": sd.compare(counts, bootstrap=0),
        "statistic": sd.statistic_kl((1, 1), (0, 2), n=10),
        "projection": sd.project(truth, "negbin"),
        "sample size": sd.sample_size(truth, "negbin", n=[100], replicates=20),
        "mixture": sd.mixture([truth, sd.distribution("categorical", p=[0.5, 0.5])]),
        "link": sd.link("student-t", df=3),
        "copula": sd.copula("gaussian", dim=3),
        "linked": sd.link("po").apply(sd.distribution("weibull", shape=2), 1.0),
        "equilibrium": sd.equilibrium(sd.distribution("gamma", shape=2)),
        "parent": sd.link("po").parent(sd.distribution("exponential"), -0.5),
    }


def readings(name, item):
    """Return what an object says, as lists, so that a later release can be held to it."""
    if name in ("mixture", "linked", "equilibrium", "parent"):
        return {"cdf": item.cdf([0.5, 2]).tolist()}
    if name in ("link", "copula"):
        return {"name": [item.name]}
    found = item._shown().to_dict("list")
    if name == "survival":
        found["predictions"] = np.ravel(item.predict(sd.datasets.load_pbc()[:3])).tolist()
    if name in ("regression", "mixed", "trajectories"):
        found["pointwise"] = item.pointwise_loglik.tolist()
    if name == "regression":
        found["predictions"] = np.ravel(item.predict(PANEL[:3])).tolist()
    return found


if __name__ == "__main__":
    objects = make_objects()
    with (Path(__file__).parents[1] / "data" / f"results-format-{FORMAT}.pickle").open(
        "xb"
    ) as file:
        pickle.dump({name: (item, readings(name, item)) for name, item in objects.items()}, file)
