"""Rank five features of the bundled PBC data, by the default measure and by the paper's."""

import argparse
import textwrap
from functools import partial
from typing import Any

from symdiv.cli.plotting import add_plot_option, save_plot

FORMULA = "Surv(time, status == 2) ~ age + edema + log(albumin) + log(bili) + log(protime)"
MEDIAN_PATIENT = {"age": 51.92, "edema": 0, "albumin": 3.53, "bili": 1.3, "protime": 10.6}

_WHY = (
    "The rankings differ because the paper compares one patient with a null patient whose features "
    "are all zero, a newborn with a prothrombin time of one second, so a feature scores by how far "
    "its units put it from zero. The default compares every patient with the average patient, so "
    "it does not depend on units and rewards the features that tell real patients apart."
)


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's option."""
    add_plot_option(parser, "the paper's four figures")


def run(args: argparse.Namespace) -> int:
    """Print both rankings, and why they differ."""
    from symdiv.datasets import load_pbc
    from symdiv.selection import rank

    data = load_pbc()
    data = data[data["status"] != 1]
    print("Mayo Clinic trial in primary biliary cirrhosis, without the transplanted patients")
    print(FORMULA)
    print("\n== The default measure ==\n")
    print(rank(FORMULA, data))
    print('\n== Table 1 of "Probability Link Models with Symmetric Information Divergence" ==\n')
    options: dict[str, Any] = {"method": "partial", "reference": "zero", "missing": "per-subset"}
    print(paper := rank(FORMULA, data, at=MEDIAN_PATIENT, **options))
    print(f"\n{textwrap.fill(_WHY, 100)}")
    if args.plot:
        from symdiv import plots

        averaged = (plots.ranked_information, plots.pairwise_divergences)
        panels = [partial(draw, paper.average()) for draw in averaged]
        save_plot(args.plot, [plots.step_density, plots.link_divergence, *panels])
    return 0
