"""The manual states every limit. Refusals are tested beside their features, or else here."""

import re
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import symdiv as sd

ROOT = Path(__file__).parents[1]
SURVIVAL = "Surv(time, status == 2) ~ age"
LIMITS = [
    (".".join(path.relative_to(ROOT).with_suffix("").parts), name)
    for path in sorted([*ROOT.glob("symdiv/**/*.py"), *ROOT.glob("symdiv/**/*.pyx")])
    for name in re.findall(r"^(MAX_\w+) =", path.read_text("utf-8"), re.M)
    if name != "MAX_PARAMETERS"  # past this, compile() leaves a step to SciPy
]


@pytest.mark.parametrize(("module", "name"), LIMITS)
def test_the_manual_states_the_limit(module, name):
    stated = re.findall(r"\d[\d,e+]*(?<!,)", (ROOT / "docs/limits.md").read_text("utf-8"))
    for value in np.atleast_1d(getattr(import_module(module), name)).tolist():
        assert f"{value:,}" in stated


def test_predictions(pbc):
    times = np.arange(1, 130_000)
    with pytest.raises(ValueError, match="50,000,000 predictions"):
        sd.fit_survival(SURVIVAL, pbc).predict_survival(pbc, times)
    with pytest.raises(ValueError, match="50,000,000 predictions"):
        sd.rank(SURVIVAL, pbc).average().survival(pbc, times)


def test_counts_and_trials():
    with pytest.raises(ValueError, match=r"from 0 to 1e\+10"):
        sd.fit_arrays(None, [1, 10**10 + 1], "poisson")
    with pytest.raises(ValueError, match=r"from 0 to 1e\+10"):
        sd.fit_arrays(None, [1, 2], "binomial", trials=[3, 10**10 + 1])


def test_simulated_observations():
    weights = [5_000_000, 3_000_000, 1_000_000, 1_000_001]
    fits = (sd.fit_arrays(None, [0, 1, 2, 5], name, weights=weights) for name in ("zip", "negbin"))
    with pytest.raises(ValueError, match="at most 10,000,000"):
        sd.statistic_kl(*fits, np.median)


def test_the_work_for_a_pair(monkeypatch):
    class Rough:
        """A uniform density with ten million ripples."""

        support, ppf, isf = stats.uniform().support, stats.uniform.ppf, stats.uniform.isf

        def logpdf(self, x):
            return np.log1p(np.sin(2e7 * np.pi * x) / 2)

    with pytest.raises(sd.ToleranceError, match="did not reach"):
        sd.kl(Rough(), stats.uniform())
    monkeypatch.setattr("symdiv.divergence.pairs.precise.MAX_TERMS", 50)
    with pytest.raises(sd.ToleranceError, match="50 terms"):
        sd.kl(stats.geom(1e-3), stats.poisson(1e3), dps=20)
