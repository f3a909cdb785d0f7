"""How many rows of a long ranking are printed."""

import argparse

from symdiv.cli.options import count

_READABLE = 1024


def add_top_option(parser: argparse.ArgumentParser, what: str) -> None:
    """Add ``--top``. `what` names the rows."""
    description = f"print the best N {what} (default: {_READABLE} in a table; all in CSV and JSON)"
    parser.add_argument("--top", type=count, metavar="N", help=description)


def rows_to_print(args: argparse.Namespace) -> int | None:
    """Return the most rows to print, or None for all."""
    return args.top or (_READABLE if args.format == "table" else None)


def mention_the_rest(args: argparse.Namespace) -> str:
    """Return the line that ends a table which was cut short, unless that was asked for."""
    return "" if args.top else "\n... and more; give --top N, or --format csv for all"
