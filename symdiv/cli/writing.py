"""Write a result for people or for other programs."""

from __future__ import annotations

import argparse
import json
import math
import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from symdiv.files import whole_file

if TYPE_CHECKING:
    import pandas as pd

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
_PIECE_CELLS = 100_000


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
        write_text(args, _json_pieces(facts, table))
    elif args.format == "csv":
        print(heading, file=sys.stderr)
        write_text(args, (as_csv(rows, not k) for k, rows in enumerate(_pieces(table))))
    else:
        write_text(args, text or f"{heading}\n\n{format_table(_with_text(table, False))}")


def write_text(args: argparse.Namespace, text: str | Iterable[str]) -> None:
    """Write text and a line end, or pieces of text, to ``--output`` or else to standard output."""
    pieces = [text, "\n"] if isinstance(text, str) else text
    if args.output is None:
        sys.stdout.writelines(pieces)
    else:
        with whole_file(args.output) as draft, draft.open("w", encoding="utf-8") as file:
            file.writelines(pieces)


def _pieces(table: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Yield a few rows at a time, since the text of a long table takes far more memory than it."""
    step = max(1, _PIECE_CELLS // table.shape[1])
    return (table.iloc[start : start + step] for start in range(0, max(1, len(table)), step))


def _json_pieces(facts: Mapping[str, object], table: pd.DataFrame) -> Iterator[str]:
    yield as_json({**facts, "table": []}).removesuffix("]}")
    for k, rows in enumerate(_pieces(table)):
        yield ", " * bool(k) + as_json(rows)[1:-1]
    yield "]}\n"


def as_csv(table: pd.DataFrame, header: bool = True) -> str:
    """Return CSV at full precision. Text that a spreadsheet would run gets a leading apostrophe."""
    return str(_with_text(table, True).to_csv(index=False, header=header, lineterminator="\n"))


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
