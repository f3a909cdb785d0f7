"""Write a result's table for other programs."""

import json
import math
import sys
from collections.abc import Mapping

import pandas as pd

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_csv(table: pd.DataFrame) -> None:
    """Write CSV at full precision. Text that a spreadsheet would run gets a leading apostrophe."""
    for name in table.columns:
        if table[name].dtype.kind == "O":
            text = table[name]
            table = table.assign(
                **{name: text.mask(text.str.startswith(_FORMULA_STARTS), "'" + text)}
            )
    table.to_csv(sys.stdout, index=False, lineterminator="\n")


def write_json(facts: Mapping[str, object], table: pd.DataFrame) -> None:
    """Write standard JSON at full precision, with null for a missing value and "inf" as text."""
    rows = [{key: _plain(value) for key, value in row.items()} for row in table.to_dict("records")]
    document = {**{key: _plain(value) for key, value in facts.items()}, "table": rows}
    print(json.dumps(document, allow_nan=False))


def _plain(value: object) -> object:
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value
