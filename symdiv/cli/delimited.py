"""Split delimited text into cells."""

import csv
import io
import warnings
from collections.abc import Iterator
from itertools import compress, islice

import pandas as pd

from symdiv.cli.cells import MISSING, SAMPLE_CELLS, find_decimal
from symdiv.cli.header import HEADER_WITHIN, Header, Wanted

_SEPARATORS = (",", ";", "\t", "|", " ")
_HEADER_CHARACTERS = 500_000  # no line that starts later is tried as the header


def read_delimited(
    text: str, source: str, wanted: Wanted, decimal: str | None
) -> tuple[pd.DataFrame, str]:
    """Return the table, indexed by line, and its decimal mark."""
    header = wanted.best(_candidates(text))
    names, used, raw = header.names, wanted.places(header.names), text.encode()

    def read(**options: object) -> pd.DataFrame:
        with warnings.catch_warnings():
            warnings.simplefilter("error", pd.errors.ParserWarning)
            try:
                data = pd.read_csv(
                    io.BytesIO(raw),
                    sep=header.separator,
                    skiprows=header.line,
                    names=range(len(names)),
                    index_col=False,
                    skip_blank_lines=False,
                    skipinitialspace=True,
                    keep_default_na=False,
                    na_values=MISSING,
                    low_memory=False,
                    **options,
                )
            except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
                reason = _long_row(text, header) or str(error).strip()
                raise ValueError(
                    f"{source} has rows that do not fit its header: {reason}"
                ) from error
        data.index = pd.RangeIndex(header.line + 1, header.line + 1 + len(data), name="line")
        return data

    if decimal is None:
        rows = dict(islice(_rows(text, header), max(5, SAMPLE_CELLS // len(names))))
        width = max(map(len, rows.values()), default=0)
        cells = [[*row, *[None] * (width - len(row))] for row in rows.values()]
        sample = pd.DataFrame(cells, pd.Index(list(rows), name="line"), dtype=object)
        decimal = find_decimal(sample, used, names, dot_may_group=header.separator == ";")
    data = read(decimal=decimal)
    _check_short_rows(text, header, data, used)
    data.columns = names
    return data, decimal


def _candidates(text: str) -> Iterator[Header]:
    """Yield each of the first lines, split at each separator."""
    end = text.find("\n", _HEADER_CHARACTERS)
    lines = io.StringIO(text if end < 0 else text[:end], newline=None)
    for number, line in enumerate(islice(lines, HEADER_WITHIN), 1):
        for separator in _SEPARATORS:
            try:
                cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            except csv.Error:  # a wide line is one huge cell to the wrong separator
                continue
            yield Header(number, separator, [cell.strip() for cell in cells])


def _rows(text: str, header: Header) -> Iterator[tuple[int, list[str]]]:
    """Yield the rows below the header, each with its line."""
    lines = io.StringIO(text, newline=None)
    rows = csv.reader(lines, delimiter=header.separator, skipinitialspace=True)
    try:
        yield from islice(enumerate(rows, 1), header.line, None)
    except csv.Error as error:
        raise ValueError(f"a quote is left open before line {rows.line_num}: {error}") from error


def _long_row(text: str, header: Header) -> str | None:
    width = len(header.names)
    for line, row in _rows(text, header):
        if any(row[width:]):
            return f"line {line} has {len(row)} cells, but the header has {width}"
    return None


def _check_short_rows(text: str, header: Header, data: pd.DataFrame, used: list[int]) -> None:
    """Refuse a usable row that has too few cells, since its values may be in the wrong columns."""
    width = max(k for k, name in enumerate(header.names, 1) if name)
    suspects = data[width - 1].isna()
    if not used or not suspects.any():
        return
    suspects &= data[used].notna().all(axis=1)
    lines, mark = text.split("\n")[header.line :], header.separator
    if mark != " " and len(lines) - text.endswith("\n") == len(data):  # so a row is a line
        doubted = compress(lines, suspects.tolist())
        if all('"' not in line and line.count(mark) >= width - 1 for line in doubted):
            return
    for line, row in compress(_rows(text, header), suspects.tolist()):
        if len(row) < width:
            raise ValueError(f"line {line} has {len(row)} cells, but the header has {width}")
