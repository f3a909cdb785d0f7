"""Options that the commands share."""

from __future__ import annotations

import argparse
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from symdiv.files import check_writable

if TYPE_CHECKING:
    import pandas as pd


def add_data_options(parser: argparse.ArgumentParser, optional: bool = False) -> None:
    """Add the file, and how to read it."""
    kinds = "CSV, TSV, Excel or Parquet; - for stdin"
    parser.add_argument("file", metavar="FILE", help=kinds).required = not optional
    add = parser.add_argument_group("data").add_argument
    add("--where", metavar="TEST", help="use only the rows that pass, such as 'status != 1'")
    add("--decimal", choices=(".", ","), metavar="MARK", help="a dot or a comma, if unclear")
    add("--dates", choices=("dmy", "mdy"), help="the order of day and month, if that is unclear")
    add("--encoding", default="utf-8-sig", metavar="NAME", help="of text (default: UTF-8)")
    add("--sheet", metavar="NAME", help="the sheet of a workbook, if several could be meant")


def add_survival_options(parser: argparse.ArgumentParser) -> None:
    """Add the link and the method."""
    add = parser.add_argument
    links = "po (default), ph, reversed-ph, probit, laplace, cauchy, hypsecant or 'student-t(df=3)'"
    add("--link", default="po", help=links)
    add("--method", default="mle", help="mle (default) or partial")


def add_random_options(parser: argparse.ArgumentParser) -> None:
    """Add the seed and the number of threads."""
    add = parser.add_argument
    add("--seed", type=_seed, default=0, metavar="N", help="of the random draws (default: 0)")
    add("--workers", type=count, metavar="N", help="threads (default: all usable CPUs)")


def add_output_options(
    parser: argparse.ArgumentParser, formats: tuple[str, ...] = ("table", "csv", "json")
) -> None:
    """Add the format of the result, and where it goes."""
    add = parser.add_argument_group("output").add_argument
    add("--format", choices=formats, help="default: table, or as the name of --output ends")
    parser.set_defaults(formats=formats)
    add("--output", type=destination, metavar="FILE", help="write here, not to standard output")


def add_model_options(parser: argparse.ArgumentParser) -> None:
    """Add the data, a survival model and the output."""
    add_data_options(parser)
    example = "Surv(time, status == 2) ~ age + log(bili)"
    parser.add_argument("formula", metavar="FORMULA", help=f"such as '{example}'")
    add_survival_options(parser)
    add_output_options(parser)


def count(text: str) -> int:
    """Parse a positive whole number."""
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a positive whole number, not {text!r}")
    return int(text)


def _seed(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"expected a whole number from 0, not {text!r}")
    return int(text)


def point(text: str) -> dict[str, object]:
    """Parse a value for each of some columns, as in age=50,sex=f."""
    values: dict[str, object] = {}
    for pair in text.split(","):
        name, equals, value = map(str.strip, pair.partition("="))
        if not (name and equals and value) or name in values:
            raise argparse.ArgumentTypeError(f"write each column once as name=value, not {pair!r}")
        values[name] = {"true": True, "false": False}.get(value.lower(), value)
        with suppress(ValueError):
            values[name] = float(value)
    return values


def destination(text: str) -> Path:
    """Parse the name of a file to write, so that a bad one is refused before the work is done."""
    try:
        check_writable(text)
    except OSError as error:
        raise argparse.ArgumentTypeError(str(error)) from error
    return Path(text)


def settle_output(args: argparse.Namespace) -> None:
    """Choose the format if none was named, and refuse to write over the data."""
    options = vars(args)
    if options.get("format", "") is None:
        suffix = args.output.suffix.lower()[1:] if args.output else ""
        if suffix in ("xlsx", "parquet"):
            raise ValueError(f"cannot write {suffix}; the formats are {', '.join(args.formats)}")
        args.format = suffix if suffix in args.formats else "table"
    written = [path.resolve() for path in options.values() if isinstance(path, Path)]
    if len(set(written)) < len(written):
        raise ValueError("--output and --plot name the same file")
    if options.get("file") and Path(args.file).resolve() in written:
        raise ValueError(f"{args.file} is the data; write the result to another file")


def load(args: argparse.Namespace, *uses: str | None, everything: bool = False) -> pd.DataFrame:
    """Read the file, and keep the rows that were asked for.

    `uses` are the formulas and column names that the command needs, by default `args.formula`.
    `everything` says that it needs all the other columns too.
    """
    from symdiv.cli.reading import read_table, select_rows

    texts = [text for text in (*(uses or [args.formula]), args.where) if text]
    options = {name: getattr(args, name) for name in ("sheet", "dates", "encoding")}
    with _stopping_at_once():
        data = read_table(args.file, texts, args.decimal, everything, **options)
    return select_rows(data, args.where) if args.where else data


@contextmanager
def _stopping_at_once() -> Iterator[None]:
    """Let Ctrl-C end the process: parsers do not look for it, and nothing is half written yet."""
    previous = signal.getsignal(signal.SIGINT)
    if previous is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
