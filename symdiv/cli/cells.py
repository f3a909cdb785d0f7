"""Convert cells of text to numbers, truths and dates, and refuse those that could be misread."""

import re
from collections.abc import Collection, Mapping, Sequence
from unicodedata import normalize

import numpy as np
import pandas as pd
from numpy.typing import NDArray

# pandas would add "None", which is a common name for a category.
MISSING = ("", ".", "NA", "na", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null")

SAMPLE_CELLS = 50_000  # for judging the decimal mark

_FIGURE = re.compile(r"[-+\N{MINUS SIGN}]?([\d.,]|inf)", re.IGNORECASE)
_MARKED = re.compile(r"\s*[-+]?\d*[.,]\d+([eE][-+]?\d+)?\s*")
_GROUPED = re.compile(r"\s*[-+]?[1-9]\d{0,2}[.,]\d{3}\s*")  # thousands, or a fraction
_TRUTHS = {"true": True, "false": False}

_CLOCK = r"([ T]\d.*)?"
_YEAR_FIRST = rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?{_CLOCK}"
_YEAR_LAST = rf"\d\d?[-/.]\d\d?[-/.]\d{{4}}{_CLOCK}"
_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]*"
_MONTH_NAMED = rf"(\d\d?[- ]?{_MONTH},?[- ]?|{_MONTH} \d\d?,? )\d{{4}}{_CLOCK}"
_SHORT_YEAR = rf"\d\d?[-/.](\d\d?|{_MONTH})[-/.]\d\d{_CLOCK}"
_DATE = re.compile("|".join((_YEAR_FIRST, _YEAR_LAST, _MONTH_NAMED, _SHORT_YEAR)))


def place(index: pd.Index, label: object) -> str:
    """Name a line of text, or a row of any other file."""
    return f"{index.name or 'row'} {label}"


def find_decimal(
    cells: pd.DataFrame, used: Collection[int], names: Sequence[str], dot_may_group: bool
) -> str:
    """Find the decimal mark from numbers in which it cannot be grouping thousands."""
    used = set(used)
    marked = [
        (label, k, cell)
        for label, row in zip(cells.index, cells.to_numpy(object), strict=True)
        for k, cell in zip(cells.columns, row, strict=True)
        if isinstance(cell, str) and _MARKED.fullmatch(cell)
    ]
    clear = [(k, "," in cell) for _, k, cell in marked if not _GROUPED.fullmatch(cell)]
    if commas := [comma for k, comma in clear if k in used] or [comma for _, comma in clear]:
        return "," if 2 * sum(commas) > len(commas) else "."
    for label, k, cell in marked:
        if k in used and ("," in cell or dot_may_group):
            raise ValueError(
                f"{cell.strip()!r} in {place(cells.index, label)}, column {names[k]!r}, could be "
                "thousands or a fraction; remove any thousands separators, or name the mark with "
                "--decimal"
            )
    return "."


def _distinct(text: pd.Series) -> tuple[pd.Series, NDArray[np.intp]]:
    """Return each different cell under the label of its first row, and each row's place in that."""
    codes = pd.factorize(text.to_numpy())[0]
    return text.iloc[np.unique(codes, return_index=True)[1]], codes


def tidy(column: pd.Series, decimal: str, name: str) -> pd.Series:
    """Strip a column that holds text, and convert it if it then holds numbers or truths."""
    cells = column.to_numpy(object, copy=True)
    written = np.fromiter((type(cell) is str for cell in cells), bool, len(cells))
    found, codes = _distinct(pd.Series(cells[written], column.index[written], object))
    values = np.array([normalize("NFC", cell.strip()) for cell in found.to_numpy()], object)
    text = pd.Series(values.copy(), found.index, object)
    figures = np.flatnonzero([bool(_FIGURE.match(cell)) for cell in values])
    numbers = _read_numbers(text.iloc[figures], decimal, name)
    # A stray cell is reported later, unless its row is dropped or the column is a category.
    values[figures[numbers.notna()]] = numbers.dropna().to_numpy(object)
    values[(missing := text.isin(MISSING).to_numpy())] = np.nan
    if all(cell.lower() in _TRUTHS for cell in text[~missing]):
        values[~missing] = [_TRUTHS[cell.lower()] for cell in text[~missing]]
    cells[written] = values[codes]
    return pd.Series(cells, column.index, dtype=object).infer_objects()


def _read_numbers(text: pd.Series, decimal: str, name: str) -> pd.Series:
    other = "," if decimal == "." else "."
    marked = text[text.str.fullmatch(rf"[-+]?[\d.,]*\d[{other}]\d[\d.,]*").astype(bool)]
    dated = marked.str.fullmatch(f"{_YEAR_FIRST}|{_YEAR_LAST}|{_SHORT_YEAR}").astype(bool)
    for label, value in marked[~dated].items():
        raise ValueError(
            f"{value!r} in {place(text.index, label)}, column {name!r}, is not a plain number "
            f"with the decimal mark {decimal!r}; use one mark, and remove any thousands separators"
        )
    plain = text.str.replace(decimal, ".").str.replace("\N{MINUS SIGN}", "-")
    return pd.to_numeric(plain, errors="coerce")


def read_dates(
    columns: Mapping[int, pd.Series], names: Sequence[str], order: str | None
) -> dict[int, pd.Series]:
    """Return those of `columns` whose different values are mostly dates, as dates.

    `order` is "dmy" or "mdy". Without it, some date in these columns has to show which it is.
    """
    texts, places, dates = {}, {}, {}
    for k, column in columns.items():
        if column.dtype.kind == "O":
            found, codes = _distinct(present := column.dropna())
            text = found.astype(object).map(str).astype(object)
            if 2 * sum(map(bool, map(_DATE.fullmatch, text.to_numpy()))) > len(text):
                texts[k], places[k] = text, (codes, present.index)
    order = order or _find_order(texts, names)
    for k, (codes, index) in places.items():
        parsed = _parse(texts[k], names[k], order)
        dates[k] = parsed.iloc[codes].set_axis(index).reindex(columns[k].index)
    return dates


def _find_order(texts: Mapping[int, pd.Series], names: Sequence[str]) -> str:
    doubt = None
    for k, text in texts.items():
        for label, value in text[text.str.fullmatch(_YEAR_LAST)].items():
            first, second = map(int, re.findall(r"\d+", value)[:2])
            if max(first, second) > 12:
                return "dmy" if first > 12 else "mdy"
            if first != second and doubt is None:
                doubt = f"{value!r} in {place(text.index, label)}, column {names[k]!r}"
    if doubt:
        raise ValueError(f"{doubt}, may start with the day or the month; give --dates dmy or mdy")
    return "dmy"


def _parse(text: pd.Series, name: str, order: str) -> pd.Series:
    # pandas would swap a day and a month that do not fit, so the year is put first.
    moved = r"\3-\2-\1" if order == "dmy" else r"\3-\1-\2"
    standard = text.str.replace(r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4})", moved, regex=True)
    known = standard.str.fullmatch(f"{_YEAR_FIRST}|{_MONTH_NAMED}")
    dates = pd.to_datetime(standard.where(known), format="mixed", errors="coerce", utc=True)
    for label, value in text[dates.isna()].items():
        fix = "write its year in full" if re.fullmatch(_SHORT_YEAR, value) else "correct it"
        raise ValueError(
            f"column {name!r} holds dates, but {place(text.index, label)} has {value!r}; {fix}"
        )
    return dates.dt.tz_localize(None)
