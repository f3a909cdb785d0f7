"""The plots draw the numbers of their results, and stay readable when there are many."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from likelihoods import PBC_FORMULA, simulate
from numpy.testing import assert_allclose

import symdiv as sd
from symdiv import plots
from symdiv.plots.style import new_figure

DEATH = "Surv(time, status == 2) ~ "


@pytest.fixture
def ax():
    return new_figure().axes[0]


@pytest.fixture(scope="module")
def many():
    X, time, event = simulate(60, 10)
    data = pd.DataFrame(X).add_prefix("x").assign(time=time, event=event)
    return sd.rank("Surv(time, event) ~ .", data, "ph")


def lines(ax):
    return {line.get_label(): line.get_xydata().T for line in ax.lines}


def test_the_step_density_has_mass_one_and_the_papers_heights(ax):
    heights, edges, _ = plots.step_density(ax=ax).patches[0].get_data()
    assert heights @ np.diff(edges) == pytest.approx(1, abs=1e-3)
    assert_allclose(heights[np.searchsorted(edges, [-0.01, 0.01, 0.1, 0.3]) - 1], [2, 2.5, 1, 0.5])
    with pytest.raises(ValueError, match="a density needs"):
        plots.step_density(0.5, ax=ax)


def test_link_divergences_are_the_papers_formulas(ax):
    theta = np.array([-2, 0.5, 3])
    curves = [y for _, y in lines(plots.link_divergence(effects=theta, ax=ax)).values()]
    expected = [theta / np.tanh(theta / 2) - 2, np.expm1(-theta) + theta, np.expm1(theta) - theta]
    assert_allclose(curves, expected)


def test_the_link_density_of_proportional_hazards(ax):
    u, ratio = lines(plots.link_density("ph", [np.log(3)], ax=ax))["θ = 1.09861"]
    assert_allclose(ratio, 3 * (1 - u) ** 2)


def test_a_few_subsets_are_bars_with_their_terms_below(ax, pbc):
    ranking = sd.rank(PBC_FORMULA, pbc)
    assert plots.ranked_information(ranking, ax=ax) is ax
    assert_allclose([bar.get_height() for bar in ax.patches], ranking.table["information"])
    assert lines(ax)["Averaged coefficients"][1, 0] == ranking.average().information
    dots = [line.get_xdata().tolist() for line in ax.lines if line.get_marker() == "o"]
    terms = ranking.table["terms"]
    assert dots == [[k + 1 for k in range(31) if term in terms[k]] for term in ranking.terms]


def test_the_histogram_holds_every_pair_and_marks_the_bounds(ax, pbc):
    average = sd.rank(PBC_FORMULA, pbc[:100]).average()
    plots.pairwise_divergences(average, ax=ax)
    assert sum(bar.get_height() for bar in ax.patches) == 465
    marks = [line.get_xdata()[0] for line in ax.lines[:2]]
    assert_allclose(marks, average.divergences()[["JS", "B"]])


def test_curves_are_the_averages(ax, pbc):
    average, point = sd.rank(DEATH + "age + bili", pbc).average(), {"age": 70, "bili": 4}
    drawn = lines(plots.survival_curves(average, point, ax=ax))
    times, curve = drawn["Average"]
    assert_allclose(curve, average.survival(point, times)[0])
    assert_allclose(drawn["Kaplan-Meier, all subjects"][1, 1:], average.kaplan_meier())
    assert len(drawn) == 3 + 2


@pytest.mark.parametrize(
    "name",
    [
        "ranked_information",
        "information_by_size",
        "directions",
        "inclusion",
        "pairwise_divergences",
        "survival_curves",
    ],
)
def test_a_thousand_subsets_get_few_labels(name, many, ax):
    assert getattr(plots, name)(many, ax=ax) is ax
    assert "1,023" in ax.get_title("left")
    assert len(ax.texts) + len(ax.get_xticklabels()) + len(ax.get_yticklabels(which="both")) < 30
    assert len(ax.get_legend_handles_labels()[0]) <= 4


def test_intervals_are_the_bootstraps(ax, pbc):
    result = sd.rank(DEATH + "age + bili", pbc[:80]).bootstrap(39)
    segments = plots.bootstrap_intervals(result, of="rank", ax=ax).collections[0].get_segments()
    assert (
        np.array(segments)[..., 0].tolist()
        == result.table[["rank_low", "rank_high"]].values.tolist()
    )


def test_the_volcano_names_discoveries_as_text(ax):
    X, time, event = simulate(200, 2)
    features = pd.DataFrame({r"$\bad{$": X[:, 0], "noise": X[::-1, 0], "one": 1})
    plots.volcano(sd.screen(features, time, event), ax=ax).figure.draw_without_rendering()
    assert [text.get_text() for text in ax.texts] == [r"\$\bad{\$"]
    assert [len(line.get_xdata()) for line in ax.lines] == [1, 1]


def test_without_axes_a_plot_makes_its_own_figure():
    plt.switch_backend("agg")
    figure = plots.link_density().figure
    assert plt.fignum_exists(figure.number)
    plt.close(figure)


@pytest.mark.parametrize("draw", [plots.link_density, plots.link_divergence])
def test_link_plots_refuse_a_link_of_two_effects(draw, ax):
    with pytest.raises(ValueError, match="yang-prentice link has two effects"):
        draw("yang-prentice", ax=ax)
