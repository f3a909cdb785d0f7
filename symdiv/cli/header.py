"""Find a table's header from the names that a command needs."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from symdiv.models.names import fold, mentioned

HEADER_WITHIN = 50  # lines
_DOT = re.compile(r"(^|[\s~+(|])\.($|[\s)+*:|-])")


class Header(NamedTuple):
    """A line that may name the columns."""

    line: int
    separator: str
    names: list[str]


class Wanted:
    """The columns that some formulas and names call for, or all columns."""

    def __init__(self, uses: Collection[str], everything: bool) -> None:
        self._names = {fold(name) for use in uses for name in (use, *mentioned(use))}
        roots = {name.partition(".")[0] for name in self._names}  # as in start.dt.year
        self._names |= roots - {""}
        self._everything = everything or any(map(_DOT.search, uses))

    def has(self, name: str) -> bool:
        """Say whether a column is called for by name."""
        return fold(name) in self._names

    def count(self, names: Iterable[str]) -> int:
        """Count the wanted names among `names`."""
        return len(self._names.intersection(map(fold, names)))

    def places(self, names: Sequence[str]) -> list[int]:
        """Return the places of the columns that will be used."""
        return [k for k, name in enumerate(names) if name and (self._everything or self.has(name))]

    def best(self, candidates: Iterable[Header]) -> Header:
        """Return the first of the candidates that have the most of the wanted names."""

        def merit(header: Header) -> tuple[bool, int, bool, int]:
            found, cells = self.count(header.names), sum(map(bool, header.names))
            # A title has spaces, and may well mention the columns.
            return found > 0 and header.separator != " ", found, cells > 1, -header.line

        headers = [header for header in candidates if any(header.names)]
        if not headers:
            raise ValueError("the file is empty")
        return max(headers, key=merit)
