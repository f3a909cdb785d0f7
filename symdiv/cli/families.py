"""What the commands need to fit a regression from one of the families."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING, Any

from symdiv.cli.options import load

if TYPE_CHECKING:
    import pandas as pd

    from symdiv.models.regression import GEEFit, RegressionFit

#: For the help, which must not wait for the models to load.
FAMILY_NAMES = (
    "poisson, negbin, zip, zinb, hurdle-poisson, hurdle-negbin, binomial, binomial:probit, "
    "normal, student-t, laplace or normal-mixture"
)
_COLUMNS = {
    "weights": "how many times each row was observed",
    "trials": "the denominators of a binomial outcome",
    "offset": "added to the linear predictor",
    "exposure": "time at risk, whose log is an offset for counts",
}


def add_family_options(parser: argparse.ArgumentParser) -> None:
    """Add the columns that a model may use beside its formula."""
    add = parser.add_argument_group("other columns").add_argument
    for name, meaning in _COLUMNS.items():
        add(f"--{name}", metavar="COLUMN", help=meaning)


def add_fit_options(parser: argparse.ArgumentParser) -> None:
    """Add what ``symdiv fit`` needs for a regression."""
    parser.add_argument("--family", help=f"fit a regression: {FAMILY_NAMES}")
    add_family_options(parser)
    add = parser.add_argument_group("estimating equations and QIC").add_argument
    add("--groups", metavar="COLUMN", help="solve a binomial or Poisson GEE for these groups")
    add("--correlation", help="within a group: independence (default), exchangeable or ar1")
    add("--waves", metavar="COLUMN", help="whole numbers whose differences are the lags of ar1")


def wanted(args: argparse.Namespace) -> bool:
    """Return whether ``symdiv fit`` was given an option that only a regression has."""
    return any((args.family, args.trials, args.exposure, args.groups, args.correlation, args.waves))


def uses(args: argparse.Namespace) -> list[str | None]:
    """Return the columns that the options name, for `load`."""
    return [getattr(args, name) for name in _COLUMNS]


def split_family(text: str) -> tuple[str, str | None]:
    """Return the family and the link, if any, of a name such as "binomial:probit"."""
    family, _, link = text.partition(":")
    return family, link or None


def fit_family(
    args: argparse.Namespace, formula: str, family: str, data: pd.DataFrame
) -> RegressionFit:
    """Fit a family, which may have a link after a colon, with the columns that the options name."""
    from symdiv.models.regression import fit

    family, link = split_family(family)
    return fit(formula, data, family, link=link, **_columns(args))


def run(args: argparse.Namespace) -> int:
    """Write the parameters of a regression. The status is 1 if the fit did not converge."""
    from symdiv.cli.writing import write_result
    from symdiv.models.regression import fit_gee

    if args.family is None:
        raise ValueError(f"a regression needs --family: {FAMILY_NAMES}")
    if args.groups is None and (args.correlation or args.waves):
        raise ValueError("--correlation and --waves need --groups")
    family, link = split_family(args.family)
    if link and args.link not in (None, link):
        raise ValueError(f"--family {args.family} and --link {args.link} name different links")
    link, data = link or args.link, load(args, args.formula, *uses(args), args.groups, args.waves)

    fit: GEEFit | RegressionFit
    if args.groups is None:
        fit = fit_family(args, args.formula, f"{family}:{link or ''}", data)
        names = ["loglik", "aic", "bic", "nparams", "boundary"]
    else:
        panel = {"groups": args.groups, "waves": args.waves}
        panel["correlation"] = args.correlation or "independence"
        fit = fit_gee(args.formula, data, family, link=link, **panel, **_columns(args))
        names = ["correlation", "alpha", "scale", "quasi_loglik", "qic", "groups"]
    names = ["family", "link", *names, "nobs", "dropped", "converged"]
    facts = {name: getattr(fit, name) for name in names}
    write_result(args, fit.heading, facts, fit.table.reset_index())
    return int(not fit.converged)


def _columns(args: argparse.Namespace) -> dict[str, Any]:
    return dict(zip(_COLUMNS, uses(args), strict=True))
