"""Write a result for people or for other programs."""

from __future__ import annotations

import argparse
import json
import math
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from symdiv.files import whole_file

if TYPE_CHECKING:
    import pandas as pd

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def write_result(
    args: argparse.Namespace,
    heading: str,
    facts: Mapping[str, object],
    table: pd.DataFrame,
    text: str | None = None,
) -> None:
    """Write a result in the format, and to the place, that the options ask for.

    People get `text`, by default the heading and the table. CSV is the table alone, with the
    heading on standard error, and JSON is the facts and the table. The table's index is left out.
    """
    from symdiv.models.results import format_table

    if args.format == "json":
        write_text(args, as_json({**facts, "table": table}))
    elif args.format == "csv":
        print(heading, file=sys.stderr)
        write_text(args, as_csv(table))
    else:
        write_text(args, text or f"{heading}\n\n{format_table(_with_text(table, False))}")


def write_text(args: argparse.Namespace, text: str) -> None:
    """Write to the file of ``--output``, or else to standard output."""
    if args.output is None:
        print(text)
    else:
        with whole_file(args.output) as draft:
            draft.write_text(f"{text}\n", encoding="utf-8")


def as_csv(table: pd.DataFrame) -> str:
    """Return CSV at full precision. Text that a spreadsheet would run gets a leading apostrophe."""
    return str(_with_text(table, True).to_csv(index=False, lineterminator="\n")[:-1])


def _with_text(table: pd.DataFrame, guarded: bool) -> pd.DataFrame:
    """Join each tuple of terms, and guard text from spreadsheets if that is asked for."""

    def shown(cell: object) -> object:
        cell = " + ".join(map(str, cell)) if isinstance(cell, tuple) else cell
        risky = guarded and isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS)
        return f"'{cell}" if risky else cell

    table = table.rename(columns=shown)
    for name in table.columns:
        if table[name].dtype.kind == "O":
            table[name] = table[name].astype(object).map(shown)
    return table


def as_json(document: object) -> str:
    """Return standard JSON at full precision, with null for a missing value and "inf" as text."""
    return json.dumps(_plain(document), allow_nan=False, default=str)


def _plain(value: Any) -> Any:
    if isinstance(value, float):
        return value if math.isfinite(value) else None if math.isnan(value) else str(value)
    if isinstance(value, (str, int)):
        return value
    if hasattr(value, "columns"):
        return _plain(value.to_dict("records"))
    if hasattr(value, "items"):
        return {str(key): _plain(item) for key, item in value.items()}
    if hasattr(value, "tolist"):
        return _plain(value.tolist())
    return [_plain(item) for item in value] if isinstance(value, (list, tuple)) else value
