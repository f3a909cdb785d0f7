"""What all results share: they are immutable, print a summary, and outlive a release."""

from __future__ import annotations

import html
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    import pandas as pd

#: The version of the fields in a pickle. A change to any result's fields raises it, and adds the
#: migration to that result's `_upgrade`.
FORMAT = 2


class Result(ABC):
    """The base of frozen dataclasses whose fields are built-in values and NumPy arrays.

    Tables are built on request, so a pickle does not depend on the version of pandas.
    """

    def __init_subclass__(cls) -> None:
        cls.__module__ = "symdiv"  # pickles name the public class, not the file that holds it

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.setflags(write=False)

    def __getstate__(self) -> tuple[int, dict[str, Any]]:
        return FORMAT, vars(self)

    def __setstate__(self, state: tuple[int, dict[str, Any]]) -> None:
        version, fields = state
        if version > FORMAT:
            raise ValueError("this result was stored by a later symdiv; upgrade to open it")
        vars(self).update(self._upgrade(version, fields))
        self.__post_init__()

    @classmethod
    def _upgrade(cls, version: int, fields: dict[str, Any]) -> dict[str, Any]:
        """Return today's fields, given those that were stored in format `version`."""
        return fields

    @property
    @abstractmethod
    def heading(self) -> str:
        """What was fitted, to how many rows, and anything that qualifies the table."""

    @abstractmethod
    def _shown(self) -> pd.DataFrame:
        """Return the table as the summary shows it."""

    def __repr__(self) -> str:
        table = self._shown()
        return self.heading if table.empty else f"{self.heading}\n\n{format_table(table)}"

    def _repr_html_(self) -> str:
        heading = html.escape(self.heading).replace("\n", "<br>")
        return f"<p>{heading}</p>{self._shown().to_html(index=False, float_format=_number)}"


def _number(value: float) -> str:
    return f"{value:.2f}" if 100 <= abs(value) < 1e9 else f"{value:#.4g}"


def format_table(table: pd.DataFrame) -> str:
    """Print a table without its index, with text aligned to the left."""
    table = table.copy()
    for name in table.columns:
        if table[name].dtype.kind == "O":
            width = max(len(name), table[name].str.len().max())
            table[name] = table[name].str.ljust(width)
            table = table.rename(columns={name: name.ljust(width)})
    text = table.to_string(index=False, float_format=_number, na_rep="-")
    return "\n".join(line.rstrip() for line in text.splitlines())


def count_rows(used: int, dropped: int, events: int | None = None) -> str:
    """State how much of the data a result rests on."""
    rows = f"{used} rows used, {dropped} dropped for missing values"
    return rows if events is None else f"{rows}, {events} events"
