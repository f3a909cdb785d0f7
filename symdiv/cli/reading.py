"""Read a table as people save it: delimited text, a workbook or Parquet."""

import io
import re
import sys
import warnings
from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd

from symdiv.cli.cells import MISSING, SAMPLE_CELLS, find_decimal, place, read_dates, tidy
from symdiv.cli.delimited import read_delimited
from symdiv.cli.header import HEADER_WITHIN, Header, Wanted
from symdiv.extras import require
from symdiv.models.columns import settle_type
from symdiv.models.errors import list_some
from symdiv.models.expressions import explained
from symdiv.models.names import quote_dotted, resolve
from symdiv.models.truths import check_no_sum_of_truths

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # xlsx and ods; xls
_SUMMARY = re.compile(r"(grand |sub-?)?totals?:?|(sum|mean|average):?", re.IGNORECASE)


def read_table(
    path: str,
    uses: Collection[str],
    decimal: str | None = None,
    everything: bool = False,
    *,
    sheet: str | None = None,
    dates: str | None = None,
    encoding: str = "utf-8-sig",
) -> pd.DataFrame:
    """Read a file, or standard input for "-". The index is each row's line, or row, in the file.

    The formulas and names in `uses` tell which line is the header. Their columns, or all if
    `everything` is set, are converted from text to numbers, truths or dates.
    """
    raw = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
    name, wanted = "the input" if path == "-" else path, Wanted(uses, everything)
    if raw.startswith(_WORKBOOK_STARTS):
        data = _read_workbook(raw, name, wanted, sheet)
    elif sheet is not None:
        raise ValueError(f"{name} is not a workbook, so it has no sheet {sheet!r}")
    elif raw.startswith(b"PAR1") and raw.endswith(b"PAR1"):
        data = _read_parquet(raw, name)
    else:
        data, decimal = read_delimited(_decode(raw, name, encoding), name, wanted, decimal)

    names, data.columns = data.columns.tolist(), range(data.shape[1])
    if data.iloc[:, :1].isna().any(axis=None):
        data = data[data.notna().any(axis=1)].copy()
    kinds = data.dtypes.tolist()
    text = [k for k in wanted.places(names) if pd.api.types.is_string_dtype(kinds[k])]
    sample = data.head(max(5, SAMPLE_CELLS // max(1, len(text))))[text]
    decimal = decimal or find_decimal(sample, text, names, dot_may_group=False)
    for k in text:
        data[k] = tidy(data[k], decimal, names[k])
    named = [k for k in text if wanted.has(names[k])]
    for k, column in read_dates({k: data[k] for k in named}, names, dates).items():
        data[k] = column
    _check_no_summary(data)
    data.columns = names
    return data if all(names) else data.drop(columns="")


def _decode(raw: bytes, name: str, encoding: str) -> str:
    try:
        return raw.decode(encoding)
    except LookupError as error:
        raise ValueError(str(error)) from error
    except UnicodeError as error:
        raise ValueError(
            f"{name} is not {encoding.upper().removesuffix('-SIG')} text; save it as CSV UTF-8, "
            f"or give --encoding, such as cp1252 or utf-16 ({error})"
        ) from error


def _read_parquet(raw: bytes, name: str) -> pd.DataFrame:
    arrow = require("pyarrow", "parquet")
    try:
        data = pd.read_parquet(io.BytesIO(raw), engine="pyarrow")
    except arrow.ArrowException as error:
        raise ValueError(f"{name} is not a readable Parquet file: {error}") from error
    stored = [level for level in data.index.names if level and level not in data.columns]
    data = data.reset_index(stored) if stored else data
    data.index, data.columns = pd.RangeIndex(1, len(data) + 1), list(map(str, data.columns))
    return data


def _read_workbook(raw: bytes, name: str, wanted: Wanted, sheet: str | None) -> pd.DataFrame:
    """Read the one sheet that has most of the wanted names, unless `sheet` names another."""
    calamine = require("python_calamine", "excel")
    try:
        with warnings.catch_warnings(), pd.ExcelFile(io.BytesIO(raw), engine="calamine") as book:
            warnings.simplefilter("ignore", DeprecationWarning)  # about how pandas calls calamine
            if sheet is not None and sheet not in book.sheet_names:
                raise ValueError(f"{name} has no sheet {sheet!r}: {list_some(book.sheet_names)}")
            titles = book.sheet_names if sheet is None else [sheet]
            grids = book.parse(titles, header=None, dtype=object, na_filter=False)
    except calamine.CalamineError as error:
        raise ValueError(f"{name} is not a readable workbook: {error}") from error
    headers = {
        title: wanted.best(
            Header(line, "", [str(cell).strip() for cell in row])
            for line, row in enumerate(grid.head(HEADER_WITHIN).to_numpy(), 1)
        )
        for title, grid in grids.items()
        if not grid.empty
    }
    if not headers:
        raise ValueError("the file is empty")
    found = {title: wanted.count(header.names) for title, header in headers.items()}
    best, *rivals = (title for title in found if found[title] == max(found.values()))
    if rivals and found[best]:
        raise ValueError(f"choose a sheet of {name} with --sheet: {list_some([best, *rivals])}")
    header, grid = headers[best], grids[best]
    cells = grid.iloc[header.line :].to_numpy()
    gaps = pd.Series(cells.ravel(), dtype=object).isin(MISSING).to_numpy().reshape(cells.shape)
    rows = pd.RangeIndex(header.line + 1, len(grid) + 1)
    return pd.DataFrame(np.where(gaps, np.nan, cells), rows, header.names).infer_objects()


def _check_no_summary(data: pd.DataFrame) -> None:
    """Refuse a last row of totals, whose numbers would pass for one more subject."""
    if len(data) < 2:
        return
    for k, cell in data.iloc[-1].dropna().head(1).items():
        if _SUMMARY.fullmatch(str(cell).strip()) and (data[k] == cell).sum() == 1:
            where = place(data.index, data.index[-1])
            raise ValueError(f"{where} starts with {cell!r}, so it is not data; remove it")


def select_rows(data: pd.DataFrame, test: str) -> pd.DataFrame:
    """Keep the rows that pass `test`, in the notation of `pandas.DataFrame.query`.

    A row that lacks a value to test does not pass. The counts go to standard error.
    """
    uses = resolve(test, data.columns, ())
    known = data[data[list(uses.values())].notna().all(axis=1)]
    columns = {k: settle_type(known[column].array, k, known.index) for k, column in uses.items()}
    with explained(repr(test)):
        check_no_sum_of_truths(quoted := quote_dotted(test, uses), columns)
        passed = pd.DataFrame(columns).eval(quoted, engine="python")
    if getattr(passed, "dtype", None) != np.dtype(bool) or np.ndim(passed) != 1:
        raise ValueError(f"{test!r} is not a test of each row, such as 'status != 1'")
    gaps = f"; {len(data) - len(known)} lack a value to test" if len(known) < len(data) else ""
    print(f"{passed.sum()} of {len(data)} rows have {test}{gaps}", file=sys.stderr)
    return known[np.asarray(passed)]
