"""Fit one survival model."""

import argparse
import sys

from symdiv.cli.options import add_model_options, load

configure = add_model_options


def run(args: argparse.Namespace) -> int:
    """Print the coefficients. The status is 1 if the fit did not converge."""
    from symdiv.cli.writing import write_csv, write_json
    from symdiv.models import fit_survival

    fit = fit_survival(args.formula, load(args), args.link, args.method)
    if args.format == "table":
        print(fit)
    elif args.format == "csv":
        print(fit.heading, file=sys.stderr)
        write_csv(fit.table.reset_index())
    else:
        facts = ("method", "loglik", "nobs", "dropped", "events", "converged")
        write_json(
            {"link": fit.link.name, **{name: getattr(fit, name) for name in facts}},
            fit.table.reset_index(),
        )
    return int(not fit.converged)
