"""Rank the subsets of a formula's terms by information, and average their models."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from symdiv.cli.listing import add_top_option, mention_the_rest, rows_to_print
from symdiv.cli.options import add_model_options, add_random_options, count, load, point
from symdiv.cli.plotting import add_plot_option, save_plot
from symdiv.cli.writing import write_result

if TYPE_CHECKING:
    import pandas as pd

    from symdiv.selection import ModelAverage, Ranking, RankingBootstrap

_TABLES = (
    "subsets",
    "sizes",
    "disagreements",
    "inclusion",
    "coefficients",
    "divergences",
    "pairwise",
    "survival",
    "bootstrap",
    "cross-validation",
    "scores",
)
_FIGURES = (
    "information",
    "pairwise",
    "survival",
    "inclusion",
    "sizes",
    "directions",
    "bootstrap",
    "link-divergence",
    "link-density",
)
_OPTIONS = ("link", "method", "order", "at", "reference", "missing")


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's options."""
    add_model_options(parser)
    add = parser.add_argument_group("ranking").add_argument
    add("--order", type=float, default=1.0, help="the Rényi order (default 1: Kullback-Leibler)")
    add("--at", type=point, metavar="POINT", help="measure at a point, such as age=50,sex=f")
    add("--reference", default="mean", type=_reference, help="mean (default), zero or a point")
    add("--missing", default="common", help="common (default) or per-subset")
    add("--forced", action="append", default=[], metavar="TERM", help="keep in every subset")
    add("--max-size", type=count, metavar="N", help="the most terms in a subset")
    add("--no-hierarchy", action="store_true", help="allow interactions without main effects")
    add("--weights", metavar="COLUMN", help="case weights")
    add_random_options(parser)

    group = parser.add_argument_group("what to report")
    add = group.add_argument
    add("--show", choices=_TABLES, default="subsets", metavar="TABLE", help=", ".join(_TABLES))
    add_top_option(parser, "subsets")
    add("--weighting", default="information", help="information (default), reverse, aic or bic")
    add("--replicates", type=count, default=200, metavar="N", help="of the bootstrap (200)")
    add("--folds", type=count, default=10, metavar="N", help="of cross-validation (10)")
    add_plot_option(parser, "figures")
    names = f"one that --plot draws, which may be repeated: {', '.join(_FIGURES)}"
    add("--figure", action="append", choices=_FIGURES, metavar="NAME", help=names)


def _reference(text: str) -> str | dict[str, object]:
    return point(text) if "=" in text else text


def run(args: argparse.Namespace) -> int:
    """Print one table, and draw any figures."""
    from symdiv.models.errors import check_choice
    from symdiv.models.results import format_table
    from symdiv.selection import rank
    from symdiv.selection.information import WEIGHTINGS
    from symdiv.selection.reporting import readable

    if args.figure and not args.plot:
        raise ValueError("--figure needs --plot FILE")
    check_choice("weighting", args.weighting, WEIGHTINGS)
    given = {name: getattr(args, name) for name in (*_OPTIONS, "max_size", "weights")}
    data = load(args, args.formula, args.weights)
    limits = {"forced": args.forced, "hierarchy": not args.no_hierarchy}
    ranking = rank(args.formula, data, workers=args.workers, **given, **limits)

    report = _Report(ranking, args)
    heading, table = report.table(top := rows_to_print(args))
    table = table[: args.top]
    facts = {name: getattr(ranking, name) for name in ("forced", "nobs", "dropped", "events")}
    text = None
    if args.format == "table":
        shown = ranking.summary(table) if args.show in ("subsets", "sizes") else readable(table)
        text = f"{heading}\n\n{format_table(shown) if len(shown) else 'There are none.'}"
        text += mention_the_rest(args) * (top == len(table) < len(ranking))
    write_result(args, heading, given | {"link": ranking.link.name} | facts, table, text)
    if args.plot:
        save_plot(args.plot, [report.figure(name) for name in args.figure or report.usual_figures])
    return 0


class _Report:
    """The tables and figures of a ranking, which share what is slow to compute."""

    def __init__(self, ranking: Ranking, args: argparse.Namespace) -> None:
        self._ranking, self._args = ranking, args

    @cached_property
    def _average(self) -> ModelAverage:
        return self._ranking.average(self._args.weighting, workers=self._args.workers)

    @cached_property
    def _bootstrap(self) -> RankingBootstrap:
        args = self._args
        top = {"top": args.top} if args.top else {}
        return self._ranking.bootstrap(args.replicates, seed=args.seed, workers=args.workers, **top)

    @property
    def _subject(self) -> dict[str, object] | None:
        """The point, unless it lacks the strata or the offset, which only a curve needs."""
        given = {name.lower() for name in self._args.at or ()}
        return self._args.at if given >= set(map(str.lower, self._average.inputs)) else None

    def table(self, top: int | None) -> tuple[str, pd.DataFrame]:
        """Return the heading and the table that --show names."""
        ranking, args = self._ranking, self._args
        top = top or len(ranking)
        match args.show:
            case "subsets":
                return ranking.heading, ranking.head(top)
            case "sizes":
                return ranking.heading, ranking.best_by_size(args.weighting)
            case "disagreements":
                return ranking.heading, ranking.disagreements.head(top)
            case "inclusion":
                return ranking.heading, ranking.inclusion.reset_index()
            case "bootstrap":
                return self._bootstrap.heading, self._bootstrap.table
            case "cross-validation" | "scores":
                result = ranking.cross_validate(args.folds, seed=args.seed, workers=args.workers)
                scores = result.subsets[:top] if args.show == "scores" else result.table
                return result.heading, scores
        average = self._average
        match args.show:
            case "coefficients":
                table = average.table
            case "divergences":
                table = average.divergences(args.workers).rename_axis("quantity")
            case "pairwise":
                table = average.pairwise(args.top, args.workers).rename_axis("model")
            case _:
                table = average.survival(args.at, workers=args.workers)
                table.columns = ["average"]
                table["kaplan_meier"] = average.kaplan_meier()
        return f"{ranking.heading}\n{average.heading}", table.reset_index()

    @property
    def usual_figures(self) -> tuple[str, ...]:
        """The figures that are drawn if --figure names none."""
        first = self._ranking.head(1)
        if first["weight"].isna().all():
            return ("sizes",)
        pairs = "pairwise" if first["weight"][0] < 1 else "link-divergence"
        return (
            "information",
            pairs,
            "survival",
            "directions" if "rank_reverse" in first else "inclusion",
        )

    def figure(self, name: str) -> Callable[..., Any]:
        """Return a function that draws a figure on the axes `ax`."""
        from symdiv import plots

        ranking = self._ranking
        draw: dict[str, Callable[..., Any]] = {
            "information": lambda ax: plots.ranked_information(self._average, ax=ax),
            "pairwise": lambda ax: plots.pairwise_divergences(self._average, ax=ax),
            "survival": lambda ax: plots.survival_curves(self._average, self._subject, ax=ax),
            "inclusion": partial(plots.inclusion, ranking),
            "sizes": partial(plots.information_by_size, ranking),
            "directions": partial(plots.directions, ranking),
            "bootstrap": lambda ax: plots.bootstrap_intervals(self._bootstrap, ax=ax),
            "link-divergence": partial(plots.link_divergence, ranking.link, order=ranking.order),
            "link-density": partial(plots.link_density, ranking.link),
        }
        return draw[name]
