"""Say how different models of the same rows are, and which fits better."""

from __future__ import annotations

import argparse
import re
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from symdiv.cli import families, trajectories
from symdiv.cli.options import add_data_options, add_output_options, add_random_options, count, load
from symdiv.cli.plotting import add_plot_option, save_plot

if TYPE_CHECKING:
    import pandas as pd


class _Choice(NamedTuple):
    """What the options say of one model."""

    formula: str
    family: str | None
    link: str | None
    classes: int | None
    membership: str | None


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the arguments."""
    parser.epilog = (
        "Give the formula, and each option under 'models', once for all the models or once for "
        "each. The first model is the reference. For example: "
        "symdiv compare stays.csv 'y ~ age' --family negbin zip"
    )
    add_data_options(parser)
    # With nargs="*", an option straight after FILE would end the formulas before they began.
    formulas = parser.add_argument("formula", nargs="+", metavar="FORMULA", help="as in 'fit'")
    formulas.required = False
    add = partial(parser.add_argument_group("models").add_argument, nargs="+", action="extend")
    add("--family", help=families.FAMILY_NAMES)
    add("--link", help="of survival or binomial models, such as: po ph")
    add("--classes", type=count, metavar="K", help="of trajectory mixtures (default: 2)")
    add("--membership", metavar="TERMS", help="that predict the class; 1 for none")
    add("--names", metavar="NAME", help="what to call the models")
    families.add_family_options(parser)
    one = parser.add_argument_group("trajectory mixtures").add_argument
    one("--subject", metavar="COLUMN", help="whose outcome a row is")
    one("--time", metavar="COLUMN", help="when it was measured")
    one("--starts", type=count, metavar="N", help="the random starts of each search")
    add = partial(parser.add_argument_group("models fitted elsewhere").add_argument, nargs="+")
    add("--loglik", metavar="COLUMN", help="pointwise log-likelihoods, in place of formulas")
    add("--nparams", type=float, metavar="K", help="their numbers of parameters")
    one = parser.add_argument_group("inference").add_argument
    one("--nested", action="store_const", const=True, help="the larger model contains the smaller")
    one("--bootstrap", type=int, default=200, metavar="N", help="resamples (default: 200)")
    one("--level", type=float, default=0.95, help="of the interval and verdict (default: 0.95)")
    one("--draws", type=count, metavar="N", help="simulated samples, if Monte Carlo is needed")
    add_random_options(parser)
    add_plot_option(parser, "the fits and each unit's contribution")
    add_output_options(parser)


def run(args: argparse.Namespace) -> int:
    """Fit the models, and write their comparison."""
    from symdiv.cli.writing import write_result
    from symdiv.comparison import compare

    models, names, options, notes = _read_logliks(args) if args.loglik else _fit_models(args)
    shared = ("nparams", "nested", "bootstrap", "level", "draws", "seed", "workers")
    options |= {name: getattr(args, name) for name in shared}
    given = models if len(models) == 2 else [models]
    result = compare(*given, names=args.names or names, **options)
    pairs = getattr(result, "comparisons", (result,))
    if args.plot:
        save_plot(args.plot, _panels(models, pairs))
    heading, text = ("\n".join([*notes, each]) for each in (result.heading, repr(result)))
    facts = {"reference": pairs[0].names[0], "nobs": pairs[0].nobs, "level": args.level}
    facts["notes"] = [*notes, *dict.fromkeys(note for pair in pairs for note in pair.notes)]
    write_result(args, heading, facts, result.table, text)
    return 0


Inputs = tuple[list[Any], list[Any], dict[str, Any], list[str]]  # models, names, options, notes


def _read_logliks(args: argparse.Namespace) -> Inputs:
    from symdiv.models.names import find_column

    others = ("formula", "family", "link", "classes", "membership", "subject", "time", "starts")
    if any(getattr(args, name) for name in (*others, "trials", "offset", "exposure")):
        raise ValueError(
            "--loglik takes the place of the formulas, and of the options that fit them"
        )
    data = load(args, *args.loglik, args.weights)
    columns = [data[find_column(name, data.columns)] for name in args.loglik]
    weights = data[find_column(args.weights, data.columns)] if args.weights else None
    return columns, args.loglik, {"weights": weights}, []


def _fit_models(args: argparse.Namespace) -> Inputs:
    from symdiv.models.results import count_rows

    given = [getattr(args, name) or [None] for name in _Choice._fields]
    total = max(map(len, given))
    if not args.formula or total < 2:
        raise ValueError("give a formula and two families or links, or two formulas")
    for name, values in zip(_Choice._fields, given, strict=True):
        if len(values) not in (1, total):
            raise ValueError(f"give one {name} or {total}, not {len(values)}")
    choices = [_Choice(*(values[k % len(values)] for values in given)) for k in range(total)]
    texts = [*args.formula, *(args.membership or ()), args.subject, args.time]
    data = load(args, *texts, *families.uses(args))
    fits = [_fit(args, choice, data) for choice in choices]

    differing = [k for k, values in enumerate(given) if len(set(values)) > 1]
    names = [" ".join(_label(k, choice[k]) for k in differing) or None for choice in choices]
    dropped = fits[0].dropped
    return fits, names, {}, [count_rows(len(fits[0].rows), dropped)] if dropped else []


def _label(field: int, value: object) -> str:
    return {"classes": "{}-class", "membership": "class ~ {}"}.get(
        _Choice._fields[field], "{}"
    ).format(value)


def _fit(args: argparse.Namespace, choice: _Choice, data: pd.DataFrame) -> Any:
    formula, family, link, classes, membership = choice
    if re.match(r"\s*Surv\s*\(", formula):
        from symdiv.models import fit_survival

        if any(
            (family, classes, membership, args.subject, args.trials, args.exposure, args.offset)
        ):
            raise ValueError("a survival model takes only --link and --weights")
        return fit_survival(formula, data, link or "po", weights=args.weights)
    if trajectories.wanted(args):
        return trajectories.fit(args, formula, data, family, classes, membership)
    if family is None:
        raise ValueError(f"a regression needs --family: {families.FAMILY_NAMES}")
    return families.fit_family(args, formula, f"{family}:{link}" if link else family, data)


def _panels(models: list[Any], pairs: tuple[Any, ...]) -> list[Callable[..., Any]]:
    from symdiv import plots

    if any(getattr(model, "discrete", False) for model in models):  # draw what was compared
        models = [model.rounded() if hasattr(model, "rounded") else model for model in models]
    panels: list[Callable[..., Any]] = [
        partial(plots.trajectories, model) for model in models if hasattr(model, "trajectories")
    ]
    if all(hasattr(model, "simulate") for model in models):
        names = [pairs[0].names[0], *(pair.names[1] for pair in pairs)]
        panels.append(partial(plots.counts, *models, names=names))
    return panels + [partial(plots.contributions, pair) for pair in pairs]
