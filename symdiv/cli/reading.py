"""Read delimited text as people save it."""

import csv
import io
import re
import sys
import warnings
from itertools import islice, product
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from symdiv.models.design import evaluate_test
from symdiv.models.names import fold, mentioned

_SEPARATORS = (",", ";", "\t", "|", " ")
# pandas would add "None", which is a common name for a category.
_MISSING = ("", ".", "NA", "na", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null")
_HEADER_WITHIN = 50  # lines
_GROUPED = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"  # 1,234 or 1.234: thousands or a fraction


class _Header(NamedTuple):
    line: int
    separator: str
    names: list[str]


def read_table(
    path: str, uses: list[str], decimal: str | None = None, everything: bool = False
) -> pd.DataFrame:
    """Read a file, or standard input for "-". The index is each row's line in the file.

    The names in `formula` tell which line is the header, and so which separator is in use.
    """
    raw = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
    try:
        text = raw.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise ValueError(f"{path} is not UTF-8 text; save it as CSV UTF-8 ({error})") from error
    wanted = {fold(name) for use in uses for name in (use, *mentioned(use))}
    header = _find_header(text, wanted)
    everything |= any(re.search(r"~(.*[\s+(])?\.($|[\s)+*-])", use) for use in uses)
    used = [k for k, name in enumerate(header.names) if everything or fold(name) in wanted]

    def read(**options: object) -> pd.DataFrame:
        with warnings.catch_warnings():
            warnings.simplefilter("error", pd.errors.ParserWarning)
            try:
                data = pd.read_csv(
                    io.BytesIO(raw),
                    sep=header.separator,
                    skiprows=header.line,
                    names=range(len(header.names)),
                    index_col=False,
                    skip_blank_lines=False,
                    skipinitialspace=True,
                    keep_default_na=False,
                    na_values=_MISSING,
                    low_memory=False,
                    **options,
                )
            except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
                raise ValueError(f"{path} has rows that do not fit its header: {error}") from error
        data.index = pd.RangeIndex(header.line + 1, header.line + 1 + len(data), name="line")
        return data

    decimal = decimal or _find_decimal(read(dtype=str, nrows=1000), used, header)
    data = read(decimal=decimal)
    for k in used:
        if data[k].dtype.kind == "O":
            data[k] = _tidy(data[k], decimal, header.names[k])
    _check_short_rows(text, header, data, used)
    data.columns = header.names
    return data.loc[data.notna().any(axis=1), [bool(name) for name in header.names]]


def _find_header(text: str, wanted: set[str]) -> _Header:
    """Return the first line, with the separator, that has the most of the wanted names."""
    lines = list(islice(io.StringIO(text[:2_000_000], newline=None), _HEADER_WITHIN))
    headers = []
    for separator, (number, line) in product(_SEPARATORS, enumerate(lines, 1)):
        try:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        except csv.Error as error:
            raise ValueError(f"line {number} is not delimited text: {error}") from error
        if any(names := [cell.strip() for cell in cells]):
            headers.append(_Header(number, separator, names))
    if not headers:
        raise ValueError("the file is empty")

    def merit(header: _Header) -> tuple[bool, int, bool, int]:
        found = len(wanted.intersection(map(fold, header.names)))
        # A title has spaces, and may well mention the columns.
        return found > 0 and header.separator != " ", found, len(header.names) > 1, -header.line

    return max(headers, key=merit)


def _check_short_rows(text: str, header: _Header, data: pd.DataFrame, used: list[int]) -> None:
    """Refuse a usable row that has too few cells, since its values may be in the wrong columns."""
    width = max(k for k, name in enumerate(header.names, 1) if name)
    suspects = data[width - 1].isna() & data[used].notna().all(axis=1) & bool(used)
    if not suspects.any():
        return
    lines = io.StringIO(text, newline=None)
    rows = csv.reader(lines, delimiter=header.separator, skipinitialspace=True)
    cells = islice(rows, header.line, None)
    for (line, suspect), row in zip(suspects.items(), cells, strict=False):
        if suspect and len(row) < width:
            raise ValueError(f"line {line} has {len(row)} cells, but the header has {width}")


def _find_decimal(sample: pd.DataFrame, used: list[int], header: _Header) -> str:
    """Find the decimal mark from numbers in which it cannot be grouping thousands."""
    cells = sample.stack().dropna().astype(str).str.strip()
    marked = cells[cells.str.fullmatch(r"[-+]?\d*[.,]\d+([eE][-+]?\d+)?")]
    unclear = marked.str.fullmatch(_GROUPED)
    in_use = marked.index.get_level_values(1).isin(used)
    for clear in (marked[~unclear & in_use], marked[~unclear]):
        if len(clear):
            return "," if 2 * clear.str.contains(",").sum() > len(clear) else "."
    # Files with semicolons come from places where a dot groups thousands.
    doubtful = marked[in_use & (marked.str.contains(",") | (header.separator == ";"))]
    for (line, k), value in doubtful.items():
        raise ValueError(
            f"{value!r} in line {line}, column {header.names[k]!r}, could be thousands or a "
            "fraction; remove any thousands separators, or name the mark with --decimal"
        )
    return "."


def _tidy(column: pd.Series, decimal: str, name: str) -> pd.Series:
    """Strip a column that was read as text, and convert it if it then holds numbers or truths."""
    cells = column.map(str, na_action="ignore").astype(object).str.strip().str.normalize("NFC")
    cells = cells.mask(cells.isin(_MISSING))
    present = cells.dropna()
    if present.str.lower().isin(["true", "false"]).all():
        return cells.str.lower().map({"true": True, "false": False})
    other = "," if decimal == "." else "."
    for line, value in present[present.str.fullmatch(rf"[-+]?[\d.,]*\d[{other}]\d[\d.,]*")].items():
        raise ValueError(
            f"{value!r} in line {line}, column {name!r}, is not a plain number with the decimal "
            f"mark {decimal!r}; use one mark, and remove any thousands separators"
        )
    numbers = pd.to_numeric(cells.str.replace(decimal, "."), errors="coerce")
    # A stray cell is reported later, unless its row is dropped or the column is a category.
    return numbers if numbers.count() == len(present) else cells.where(numbers.isna(), numbers)


def select_rows(data: pd.DataFrame, test: str) -> pd.DataFrame:
    """Keep the rows that pass `test`, and report how many do. A missing value does not pass."""
    passed = evaluate_test(test, data)
    print(f"{passed.sum()} of {len(data)} rows have {test}", file=sys.stderr)
    return data[passed]
