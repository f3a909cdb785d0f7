"""Fit each of many features on its own, as in 'Surv(time, event) ~ . - id'."""

import argparse
from functools import partial

from symdiv.cli.listing import add_top_option, mention_the_rest, rows_to_print
from symdiv.cli.options import add_model_options, count, load
from symdiv.cli.plotting import add_plot_option, save_plot
from symdiv.cli.writing import write_result


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's options."""
    add_model_options(parser)
    group = parser.add_argument_group("screening")
    add = group.add_argument
    add("--covariates", metavar="TERMS", help="adjust every fit for these, such as 'age + sex'")
    add("--order", type=float, default=1.0, help="the Rényi order (default 1: Kullback-Leibler)")
    add("--weights", metavar="COLUMN", help="case weights")
    add_top_option(parser, "features")
    add("--workers", type=count, metavar="N", help="threads (default: all usable CPUs)")
    add_plot_option(parser, "a volcano plot")


def run(args: argparse.Namespace) -> int:
    """Print a row for each feature."""
    from symdiv import plots
    from symdiv.models.results import format_table
    from symdiv.selection import screen
    from symdiv.selection.reporting import readable

    data = load(args, args.formula, args.covariates, args.weights, everything=True)
    options = ("link", "method", "covariates", "order", "weights", "workers")
    result = screen(args.formula, data, **{name: getattr(args, name) for name in options})
    table = result.table[: rows_to_print(args)]
    text = None
    if args.format == "table":
        rest = mention_the_rest(args) * (len(table) < len(result))
        text = f"{result.heading}\n\n{format_table(readable(table))}{rest}"
    names = ("method", "order", "covariates", "errors", "test", "nobs", "dropped", "events")
    facts = {"link": result.link.name} | {name: getattr(result, name) for name in names}
    write_result(args, result.heading, facts, table, text)
    if args.plot:
        save_plot(args.plot, [partial(plots.volcano, result)])
    return 0
