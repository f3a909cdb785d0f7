"""What the commands need to fit a mixture of trajectories."""

from __future__ import annotations

import argparse
from functools import partial
from typing import TYPE_CHECKING

from symdiv.cli.options import count, load
from symdiv.cli.plotting import save_plot

if TYPE_CHECKING:
    import pandas as pd

    from symdiv.models.trajectories import TrajectoryFit

#: What ``symdiv fit --show`` may name for a mixture.
TABLES = ("coefficients", "subjects", "trajectories", "optima")

_OPTIONS = ("subject", "time", "classes", "membership", "starts")
_FOREIGN = ("link", "method", "trials", "exposure", "groups", "correlation", "waves")


def add_options(parser: argparse.ArgumentParser) -> None:
    """Add what turns a model into a mixture of trajectories."""
    families = "normal (default), poisson, zip, hurdle-poisson, two-part or rounded-two-part"
    add = parser.add_argument_group(
        "mixtures of trajectories", f"Families: {families}"
    ).add_argument
    add("--subject", metavar="COLUMN", help="whose row this is")
    add("--time", metavar="COLUMN", help="when it was measured")
    add("--classes", type=count, metavar="N", help="the number of latent classes (default: 2)")
    add("--membership", metavar="TERMS", help="what predicts the class, such as 'male + age'")
    add("--starts", type=count, metavar="N", help="random starts (default: 20 to 300)")


def wanted(args: argparse.Namespace) -> bool:
    """Return whether an option was given that only a mixture of trajectories has."""
    return any(getattr(args, name) is not None for name in _OPTIONS)


def uses(args: argparse.Namespace) -> list[str | None]:
    """Return the columns and terms that the options name, for `load`."""
    return [vars(args).get(name) for name in ("subject", "time", "membership", "weights", "offset")]


def fit(
    args: argparse.Namespace,
    formula: str,
    data: pd.DataFrame,
    family: str | None,
    classes: int | None = None,
    membership: str | None = None,
) -> TrajectoryFit:
    """Fit a mixture as the options ask. `classes` and `membership` take the place of theirs."""
    from symdiv.models.trajectories import fit_trajectories

    given = {name: value for name, value in vars(args).items() if value is not None}
    if not {"subject", "time"} <= given.keys():
        raise ValueError("a mixture of trajectories needs --subject and --time")
    for name in (name for name in _FOREIGN if name in given):
        raise ValueError(f"--{name} is not for a mixture of trajectories")
    chosen = {"family": family, "classes": classes, "membership": membership}
    given |= {name: value for name, value in chosen.items() if value is not None}
    names = (*_OPTIONS, "family", "weights", "offset", "seed", "workers")
    return fit_trajectories(formula, data, **{name: given[name] for name in names if name in given})


def run(args: argparse.Namespace) -> int:
    """Write one table of a mixture. The status is 1 if the fit did not converge."""
    from symdiv.cli.writing import write_result
    from symdiv.models.errors import check_choice

    show = check_choice("table of a mixture", args.show or TABLES[0], TABLES)
    result = fit(args, args.formula, load(args, args.formula, *uses(args)), args.family)
    names = ["family", "classes", "loglik", "aic", "bic", "nparams", "nobs", "dropped", "converged"]
    names += ["starts", "recurrences", "shares", "entropy", "flags"]
    facts = {name: getattr(result, name) for name in names}
    write_result(args, result.heading, facts, _table(result, show))
    if args.plot:
        from symdiv import plots

        save_plot(args.plot, [partial(plots.trajectories, result)])
    return int(not result.converged)


def _table(result: TrajectoryFit, show: str) -> pd.DataFrame:
    if show == "subjects":
        table = result.posterior.add_prefix("class ").rename_axis(index="subject", columns=None)
        table.insert(0, "class", result.assignments.to_numpy())
        return table.reset_index()
    if show == "trajectories":
        return result.trajectories()
    return result.optima if show == "optima" else result.table.reset_index()
