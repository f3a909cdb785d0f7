"""Find the sample size at which a true model and a rival family can be told apart."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Any

from symdiv.cli import families
from symdiv.cli.options import add_data_options, add_output_options, add_random_options, count, load
from symdiv.cli.plotting import add_plot_option, save_plot

if TYPE_CHECKING:
    import pandas as pd

    from symdiv.comparison import SampleSize

Setting = dict[str, float]

_NODES = 40  # the Gauss-Hermite points that stand for a normal feature


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the arguments."""
    parser.epilog = (
        "Give the truth's parameters with --set, or fit it to a pilot sample with FILE FORMULA. "
        "For example: symdiv sample-size --truth zip --set mean=2 zero=0.1,0.5 --rival negbin"
    )
    add_data_options(parser, optional=True)
    # With nargs="?", an option straight after FILE would end the positional arguments.
    parser.add_argument("formula", metavar="FORMULA", help="for the pilot sample").required = False
    add = parser.add_argument_group("models").add_argument
    add("--truth", required=True, metavar="FAMILY", help=families.FAMILY_NAMES)
    add("--rival", required=True, metavar="FAMILY", help="likewise")
    values = partial(add, type=_assignment, nargs="+", action="extend", metavar="NAME=VALUE")
    values(
        "--set",
        help="the truth's parameters, each with one value or a list such as 1,2,5; slope= adds a "
        "standard normal feature",
    )
    values("--rival-set", help="hold the rival at these parameters, and do not fit it")
    families.add_family_options(parser)
    add = parser.add_argument_group("study").add_argument
    add("--threshold", type=float, default=5, help="for the divergence, in nats (default: 5)")
    add("--n", type=count, nargs="+", default=[], help="sizes at which to simulate the chance")
    add("--replicates", type=count, default=1000, metavar="N", help="of each size (default: 1000)")
    add_random_options(parser)
    add_plot_option(parser, "the sample-size curves")
    add_output_options(parser)


def _assignment(text: str) -> tuple[str, list[float]]:
    name, _, values = text.partition("=")
    try:
        return name, [float(value) for value in values.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected NAME=NUMBER, not {text!r}") from None


def run(args: argparse.Namespace) -> int:
    """Write the size for each setting of the truth, and the simulated chances."""
    from symdiv.cli.writing import write_result

    lists = dict(args.set or ())
    varied = [name for name, values in lists.items() if len(values) > 1]
    if args.plot and not (varied or args.n):
        raise ValueError("a curve needs sizes in --n, or a list of values in --set")
    settings = [dict(zip(lists, values, strict=True)) for values in product(*lists.values())]
    studies = [(setting, _study(args, setting)) for setting in settings]
    if args.plot:
        save_plot(args.plot, _panels(studies, varied))
    first = studies[0][1]
    facts = {"truth": args.truth, "rival": args.rival, "threshold": args.threshold}
    if len(studies) == 1:
        write_result(args, first.heading, facts, _table(studies), repr(first))
    else:
        heading = f"{first.heading.splitlines()[0]}, for a divergence above {args.threshold:g}"
        write_result(args, heading, facts, _table(studies))
    return 0


def _study(args: argparse.Namespace, setting: Setting) -> SampleSize:
    from symdiv.comparison import sample_size

    if args.file is None and setting and not any(families.uses(args)):
        truth, weights = _specify(args.truth, setting)
    elif args.formula and not setting:
        data = load(args, args.formula, *families.uses(args))
        truth, weights = families.fit_family(args, args.formula, args.truth, data), None
    else:
        raise ValueError("give the truth's parameters with --set, or else a FILE and a FORMULA")
    rival: Any
    rival, link = families.split_family(args.rival)
    if args.rival_set:
        if any(len(values) > 1 for _, values in args.rival_set):
            raise ValueError("--rival-set takes one value for each parameter")
        laws = _specify(args.rival, {name: value for name, (value,) in args.rival_set})[0].laws()
        rival, link = laws[0] if laws.shape == (1,) else laws, None
    options = {name: getattr(args, name) for name in ("threshold", "n", "replicates", "seed")}
    return sample_size(truth, rival, link=link, weights=weights, workers=args.workers, **options)


def _specify(name: str, setting: Setting) -> tuple[Any, Any]:
    """Return a model and its rows' weights. The parameters are those where the feature is 0."""
    from scipy.special import roots_hermitenorm

    from symdiv.models.regression import FAMILIES, specify

    family, link = families.split_family(name)
    values: dict[str, Any] = dict(setting)
    for key in values.keys() & {"n", "X", "Z", "coef", "link", "family", "groups", "offset"}:
        raise ValueError(f"{key} is no parameter of {family}")
    slope = values.pop("slope", None)
    model = specify(family, link=link, **values)
    if slope is None:
        return model, None
    del values[FAMILIES[family].roles[0]]
    nodes, weights = roots_hermitenorm(_NODES)
    return specify(family, link=link, X=nodes, coef=[model.coef.iloc[0], slope], **values), weights


def _table(studies: list[tuple[Setting, SampleSize]]) -> pd.DataFrame:
    import pandas as pd

    rows = []
    for setting, study in studies:
        facts = {f"true_{name}": value for name, value in setting.items()}
        facts |= {"kl": study.kl, "needed": study.n}
        rows += [facts | row for row in study.table.to_dict("records") or [{}]]
    return pd.DataFrame(rows)


def _panels(
    studies: list[tuple[Setting, SampleSize]], varied: list[str]
) -> list[Callable[..., Any]]:
    from symdiv import plots

    def label(setting: Setting, names: list[str]) -> str:
        return ", ".join(f"{name} = {setting[name]:g}" for name in names)

    def needed(ax: Any) -> None:
        """Draw a curve along the last parameter that varies, for each setting of the others."""
        curves: dict[str, dict[float, SampleSize]] = {}
        for setting, study in studies:
            curves.setdefault(label(setting, varied[:-1]), {})[setting[varied[-1]]] = study
        for name, curve in curves.items():
            plots.sample_sizes(curve, varied[-1], name, ax)

    chances = partial(plots.chances, {label(setting, varied): study for setting, study in studies})
    return [needed] * bool(varied) + [chances] * bool(studies[0][1].sizes)
