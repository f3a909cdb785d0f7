"""Long data as arrays, in which repeated rows of the designs are stored once."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.util import hash_array

from symdiv.models.fitted import Array

Index = NDArray[np.intp]


class Panel(NamedTuple):
    """Outcomes of subjects at times. A cell is a distinct time, design row and offset."""

    y: Array  #: by row
    units: Index  #: each row's subject
    cells: Index  #: each row's cell
    weights: Array  #: by subject
    levels: Index  #: each subject's row of `membership`
    membership: Array
    mean: Array  #: by cell
    zero: Array  #: by cell, with no columns unless the family has a zero part
    offsets: Array  #: (2, cells), of the mean and the zero part
    waves: Index  #: each cell's place in `times`
    times: Array

    @classmethod
    def of_rows(
        cls, y: Array, units: Index, waves: Index, times: Array, weights: Array, **parts: Array
    ) -> Panel:
        """Take `mean`, `zero` and `offsets` by row, and `weights` and `membership` by subject."""
        mean, zero, offsets = parts["mean"], parts["zero"], parts["offsets"]
        cells, rows = distinct([waves, *mean.T, *zero.T, *offsets])
        levels, subjects = distinct(parts["membership"].T)
        by_cell = mean[rows], zero[rows], offsets[:, rows], waves[rows]
        return cls(y, units, cells, weights, levels, parts["membership"][subjects], *by_cell, times)

    def reweighted(self, weights: Array) -> Panel:
        """Return the subjects that have a weight in `weights`, with that weight."""
        if (kept := weights > 0).all():
            return self._replace(weights=weights)
        rows = kept[self.units]
        cells, used = pd.factorize(self.cells[rows])
        levels, present = pd.factorize(self.levels[kept])
        units = (np.cumsum(kept) - 1)[self.units[rows]]
        by_cell = self.mean[used], self.zero[used], self.offsets[:, used], self.waves[used]
        membership = self.membership[present]
        return Panel(
            self.y[rows], units, cells, weights[kept], levels, membership, *by_cell, self.times
        )

    def merged(self) -> Panel:
        """Return one of each set of identical subjects, with the weight of them all.

        Subjects are told apart by a 64-bit hash of their rows.
        """
        hashes = self._hashes(distinct([self.cells, self.y])[0]) + hash_array(-1 - self.levels)
        kinds, kept = distinct([hashes])
        weights = np.zeros(len(kinds))
        weights[kept] = np.bincount(kinds, self.weights)
        return self.reweighted(weights)

    def grouped(self) -> Panel:
        """Renumber the subjects so that those with the same cells are neighbours."""
        order = np.argsort(self._hashes(self.cells), kind="stable")
        numbers = np.empty_like(order)
        numbers[order] = np.arange(len(order))
        return self._replace(
            units=numbers[self.units], weights=self.weights[order], levels=self.levels[order]
        )

    def _hashes(self, codes: Index) -> NDArray[np.uint64]:
        """Hash the set of codes in each subject's rows."""
        hashes = np.zeros(len(self.weights), np.uint64)
        np.add.at(hashes, self.units, hash_array(1 + codes))  # zero hashes to zero
        return hashes

    def repeated(self, outcomes: Array) -> Panel:
        """Return a copy of the subjects for each row of `outcomes`, as one panel."""
        copies, subjects = len(outcomes), len(self.weights)
        return self._replace(
            y=outcomes.ravel(),
            units=(subjects * np.arange(copies)[:, None] + self.units).ravel(),
            cells=np.tile(self.cells, copies),
            weights=np.tile(self.weights, copies),
            levels=np.tile(self.levels, copies),
        )


def distinct(columns: Iterable[NDArray[Any]]) -> tuple[Index, Index]:
    """Number the distinct rows as they first appear, and return where each does."""
    first, *others = columns
    codes, levels = pd.factorize(first)
    count = len(levels)
    for column in others:
        more, levels = pd.factorize(column)
        codes, count = codes * len(levels) + more, count * len(levels)
        if count > 2**31:
            codes, levels = pd.factorize(codes)
            count = len(levels)
    if others:
        codes, levels = pd.factorize(codes)
    return codes, first_places(codes, len(levels))


def first_places(codes: Index, count: int) -> Index:
    """Return where each of `count` codes first appears."""
    places = np.full(count, len(codes))
    np.minimum.at(places, codes, np.arange(len(codes)))
    return places
