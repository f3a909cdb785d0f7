"""Rank every subset of a formula's terms by information."""

import argparse
import sys
from contextlib import suppress

from symdiv.cli.options import add_model_options, load


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's options."""
    add_model_options(parser)
    add = parser.add_argument
    add("--order", type=float, default=1.0, help="the Rényi order (default 1: Kullback-Leibler)")
    add("--at", type=_point, metavar="POINT", help="measure at a point, such as age=50,sex=f")
    add("--reference", default="mean", type=_reference, help="mean (default), zero or a point")
    add("--missing", default="common", help="common (default) or per-subset")
    add("--top", type=_count, metavar="N", help="print only the best N subsets")
    add("--workers", type=_count, metavar="N", help="threads (default: all usable CPUs)")


def _point(text: str) -> dict[str, object]:
    point: dict[str, object] = {}
    for pair in text.split(","):
        name, equals, value = map(str.strip, pair.partition("="))
        if not (name and equals and value) or name in point:
            raise argparse.ArgumentTypeError(f"write each column once as name=value, not {pair!r}")
        point[name] = {"true": True, "false": False}.get(value.lower(), value)
        with suppress(ValueError):
            point[name] = float(value)
    return point


def _reference(text: str) -> str | dict[str, object]:
    return _point(text) if "=" in text else text


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a positive whole number, not {text!r}")
    return int(text)


def run(args: argparse.Namespace) -> int:
    """Print the ranking."""
    from symdiv.cli.writing import write_csv, write_json
    from symdiv.models.results import format_table
    from symdiv.selection import rank

    options = ("link", "method", "order", "at", "reference", "missing")
    given = {name: getattr(args, name) for name in options}
    ranking = rank(args.formula, load(args), workers=args.workers, **given)
    count = args.top or len(ranking)
    if args.format == "table":
        print(f"{ranking.heading}\n\n{format_table(ranking.summary_table(count))}")
    elif args.format == "csv":
        print(ranking.heading, file=sys.stderr)
        table = ranking.head(count)
        write_csv(table.assign(terms=table["terms"].map(" + ".join)))
    else:
        counts = {name: getattr(ranking, name) for name in ("nobs", "dropped", "events")}
        write_json(given | {"link": ranking.link.name} | counts, ranking.head(count))
    return 0
