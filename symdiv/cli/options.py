"""Options that the commands which read data share."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


def add_model_options(parser: argparse.ArgumentParser) -> None:
    """Add the data, the model and the output format."""
    add = parser.add_argument
    add("file", metavar="FILE", help="delimited text in UTF-8, or - for standard input")
    add("formula", metavar="FORMULA", help="such as 'Surv(time, status == 2) ~ age + log(bili)'")
    add("--link", default="po", help="po (default), ph, reversed-ph, probit or laplace")
    add("--method", default="mle", help="mle (default) or partial")
    add("--where", metavar="TEST", help="use only the rows that pass, such as 'status != 1'")
    add("--decimal", choices=(".", ","), help="the decimal mark, if the file leaves it unclear")
    add("--format", choices=("table", "csv", "json"), default="table", help="default: table")


def load(args: argparse.Namespace) -> pd.DataFrame:
    """Read the file, and keep the rows that were asked for."""
    from symdiv.cli.reading import read_table, select_rows

    data = read_table(args.file, f"{args.formula} {args.where or ''}", args.decimal)
    return select_rows(data, args.where) if args.where else data
