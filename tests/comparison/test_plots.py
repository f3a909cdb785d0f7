"""What the plots draw."""

import numpy as np
import pytest
from scipy import stats

import symdiv as sd
from symdiv.plots.style import new_figure


@pytest.fixture
def ax():
    return new_figure().axes[0]


def test_counts(nhanes_fits, references, ax):
    sd.plots.counts(nhanes_fits["negbin"], nhanes_fits["zip"], ax=ax)
    assert [bar.get_height() for bar in ax.patches] == list(sd.datasets.load_nhanes()["count"])
    for line, key in zip(ax.lines, ("expected_nb", "expected_zip"), strict=True):
        assert line.get_ydata()[:6] == pytest.approx(references["nhanes"][key][:6])
        assert line.get_ydata().sum() == pytest.approx(10117)


def test_counts_of_a_large_regression_are_binned(ax):
    rng = np.random.default_rng(0)
    x = rng.normal(size=5000)
    fit = sd.fit_arrays(x, rng.poisson(np.exp(4 + x / 2)), "poisson")
    centres, drawn = sd.plots.counts(fit, ax=ax).lines[0].get_data()
    cuts = (centres[1:] + centres[:-1]) / 2
    below = stats.poisson.cdf(cuts[:, None], fit.predict().to_numpy()).sum(axis=1)
    assert len(centres) <= 41
    assert drawn == pytest.approx(np.diff(below, prepend=0, append=5000), abs=2)


def test_contributions_have_the_area_of_the_log_ratio(nhanes_fits, ax):
    result = sd.compare(nhanes_fits["negbin"], nhanes_fits["zip"], names=["$a$", "b"], bootstrap=0)
    steps = [patch.get_data() for patch in sd.plots.contributions(result, ax).patches]
    assert sum(step.values @ np.diff(step.edges) for step in steps) == pytest.approx(81.09899237)
    assert ax.get_legend().texts[0].get_text().startswith(r"\$a\$ fits better")


def test_trajectories(growth_fits, references, ax):
    lines = sd.plots.trajectories(growth_fits[1], ax).lines
    for line, beta in zip(lines[:4:2], references["pbc4"]["no_cov"]["beta"], strict=True):
        assert line.get_ydata() == pytest.approx(np.polyval(beta[::-1], [0, 0.5, 1, 2]), abs=1e-3)


def test_sample_size_curves(ax):
    truths = {zero: sd.distribution("zip", mean=2, zero=zero) for zero in (0.5, 0.1)}
    studies = {zero: sd.sample_size(truth, "negbin") for zero, truth in truths.items()}
    assert sd.plots.sample_sizes(studies, ax=ax).lines[0].get_xydata().tolist() == [
        [0.1, 653],
        [0.5, 124],
    ]
    with pytest.raises(ValueError, match="nothing was simulated"):
        sd.plots.chances(studies, ax)
    study = sd.sample_size(truths[0.5], "negbin", n=[200, 50], replicates=40)
    drawn = sd.plots.chances(study, new_figure().axes[0]).lines[0].get_ydata()
    assert list(drawn) == list((study.divergences > 5).mean(axis=1)[::-1])


def test_counts_need_the_same_frequencies_and_not_the_same_rows(ax):
    y, weights = np.array([0, 1, 4]), [3, 2, 1]
    weighted = sd.fit_arrays(None, y, "poisson", weights=weights)
    sd.plots.counts(weighted, sd.fit_arrays(None, y.repeat(weights), "poisson"), ax=ax)
    assert ax.lines[0].get_ydata() == pytest.approx(ax.lines[1].get_ydata())
    with pytest.raises(ValueError, match="same outcomes"):
        sd.plots.counts(weighted, sd.fit_arrays(None, y, "poisson"), ax=ax)
