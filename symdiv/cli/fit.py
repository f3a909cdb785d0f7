"""Fit one model: of survival, a regression, or a mixture of trajectories."""

from __future__ import annotations

import argparse
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from symdiv.cli import families, trajectories
from symdiv.cli.options import add_model_options, add_random_options, load, point
from symdiv.cli.plotting import add_plot_option, save_plot
from symdiv.cli.writing import write_result

if TYPE_CHECKING:
    import pandas as pd

    from symdiv.models import SurvivalFit

_PREDICTIONS = ("survival", "quantiles", "linear")
_TABLES = ("coefficients", "tests", "terms", "link", "calibration", "baseline", *_PREDICTIONS)
_OWN = ("method", "errors", "level", "predict", "at", "times", "quantiles", "given")
_FACTS = ("method", "errors", "loglik", "nobs", "dropped", "events", "converged")


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's options."""
    add_model_options(parser)
    parser.set_defaults(link=None, method=None)  # each kind of model has its own
    tables = f"{', '.join(_TABLES)}; of a mixture: {', '.join(trajectories.TABLES)}"
    choices = dict.fromkeys((*_TABLES, *trajectories.TABLES))
    parser.add_argument("--show", choices=choices, metavar="TABLE", help=tables)
    add_plot_option(parser, "a mixture's classes, or a survival model's curves and calibration")
    add = parser.add_argument_group("survival models").add_argument
    add("--errors", help="ordinary, or sandwich (the default with clusters or fractional weights)")
    add("--level", type=float, help="of intervals and bands (default: 0.95)")
    add("--predict", metavar="FILE", help="predict for the rows of this file")
    add("--at", type=point, action="append", metavar="POINT", help="or at age=50,sex=f; repeatable")
    add("--times", type=_numbers, metavar="LIST", help="of the curves, such as 365,730")
    add("--quantiles", type=_numbers, metavar="LIST", help="predict these instead, such as 0.5")
    add("--given", type=float, metavar="TIME", help="predict for those who survive to this time")
    families.add_fit_options(parser)
    trajectories.add_options(parser)
    add_random_options(parser)


def _numbers(text: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected numbers and commas, not {text!r}") from None


def run(args: argparse.Namespace) -> int:
    """Write one table of a fit. The status is 1 if the fit did not converge."""
    for kind in (trajectories, families):
        if kind.wanted(args):
            for name in (name for name in _OWN if getattr(args, name) is not None):
                raise ValueError(f"--{name} is only for survival models")
            if kind is families and (args.show or args.plot):
                raise ValueError("--show and --plot are for survival models and mixtures")
            return int(kind.run(args))
    return _run_survival(args)


def _run_survival(args: argparse.Namespace) -> int:
    from symdiv.models import fit_survival
    from symdiv.models.survival.prediction import check_level

    if args.offset:
        raise ValueError(f"in a survival model, add offset({args.offset}) to the formula")
    show, level = _choose_table(args), 0.95 if args.level is None else args.level
    check_level(level)
    data = load(args, args.formula, args.weights)
    options = {"weights": args.weights, "errors": args.errors}
    fit = fit_survival(args.formula, data, args.link or "po", args.method or "mle", **options)
    if "Surv" not in args.formula:
        note = "with no Surv(), no outcome is censored; for a parametric model, give --family"
        print(f"symdiv fit: {note}", file=sys.stderr)
    facts = {"link": fit.link.name} | {name: getattr(fit, name) for name in _FACTS}
    if not fit.converged:
        write_result(args, fit.heading, facts, fit.table.reset_index(), repr(fit))
        return 1

    rows, facts["level"] = _new_rows(args, fit), level
    if show == "coefficients":
        summary = fit.summary(level)
        facts |= {"concordance": summary.concordance, "tests": summary.tests.reset_index()}
        write_result(args, fit.heading, facts, summary.table.reset_index(), repr(summary))
    else:
        write_result(args, fit.heading, facts, _table(fit, show, rows, level, args))
    if args.plot:
        from symdiv import plots

        panels: list[Any] = [partial(plots.calibration, fit)]
        if rows is not None:
            labels = args.at and [_label(each) for each in args.at]
            band = {"level": level, "given": args.given}
            panels.insert(0, partial(plots.predicted_curves, fit, rows, labels=labels, **band))
        save_plot(args.plot, panels)
    return 0


def _choose_table(args: argparse.Namespace) -> str:
    """Return the table that the options ask for, and refuse those that would have no effect."""
    written = args.output, args.plot
    if args.predict and args.at:
        raise ValueError("give --predict or --at, not both")
    if args.predict and Path(args.predict).resolve() in (p and p.resolve() for p in written):
        raise ValueError(f"{args.predict} holds the new rows; write the result to another file")
    new = bool(args.predict or args.at)
    show = args.show or ("quantiles" if args.quantiles else "survival" if new else "coefficients")
    if show not in _TABLES:
        raise ValueError(f"the {show} table is only for mixtures of trajectories")
    if not new and (show in _PREDICTIONS or args.times or args.given is not None):
        raise ValueError("a prediction needs --predict FILE or --at POINT")
    for name, table in (("times", "survival"), ("quantiles", "quantiles")):
        if getattr(args, name) and show != table:
            raise ValueError(f"--{name} is for the {table} table, but the {show} table is shown")
    return str(show)


def _new_rows(args: argparse.Namespace, fit: SurvivalFit) -> pd.DataFrame | None:
    import pandas as pd

    if args.at:
        return pd.DataFrame(args.at, range(1, len(args.at) + 1))
    if args.predict is None:
        return None
    options = vars(args) | {"file": args.predict, "where": None, "sheet": None}
    return load(argparse.Namespace(**options), args.formula.partition("~")[2])


def _label(values: dict[str, object]) -> str:
    shown = {k: f"{v:g}" if isinstance(v, float) else v for k, v in values.items()}
    return ", ".join(f"{name} = {value}" for name, value in shown.items())


def _table(
    fit: SurvivalFit, show: str, rows: pd.DataFrame | None, level: float, args: argparse.Namespace
) -> pd.DataFrame:
    match show:
        case "survival":
            return fit.predict_survival(rows, args.times, level=level, given=args.given)
        case "quantiles":
            return fit.predict_quantiles(rows, args.quantiles or 0.5, level=level, given=args.given)
        case "linear":
            return fit.predict(rows).rename_axis("row").reset_index()
        case "link":
            return fit.check_link().reset_index()
        case "calibration":
            return fit.calibration()
        case "baseline":
            return fit.baseline
    return getattr(fit.summary(level), show).reset_index()
