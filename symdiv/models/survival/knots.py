"""The times at which a baseline may rise, and where each row's outcome lies among them."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

import numpy as np

from symdiv.models.survival.outcome import Array, Mask, Outcome, Places

Side = Literal["left", "right"]


class Knots(NamedTuple):
    """Times in order of stratum and then of time. Knot 0, at -∞, comes before every stratum."""

    times: Array
    strata: Places | None

    @property
    def opens(self) -> Mask:
        """Whether each knot is the first of its stratum."""
        if self.strata is None:
            return np.arange(len(self.times)) == 1
        return np.diff(self.strata, prepend=-1) != 0

    def steps(self, levels: Array) -> Mask:
        """Mark the knots at which a baseline rises."""
        return np.append(False, levels[1:] != levels[:-1]) | self.opens

    def passed(self, times: Any, strata: Any = None, side: Side = "right") -> Places:
        """Count the knots of earlier strata, and those of a time's own that are not after it."""
        if self.strata is None:
            return _search(self.times[1:], times, side)
        distinct, ranks = np.unique(self.times[1:], return_inverse=True)
        keys = self.strata[1:] * (len(distinct) + 1) + ranks
        wanted = strata * (len(distinct) + 1) + _search(distinct, times, side)
        return _search(keys, wanted, "left")

    def find(self, times: Any, strata: Any = None, side: Side = "right") -> Places:
        """Return the last knot of its stratum that is not after each time, or else knot 0.

        If `side` is "left", the knot is strictly before the time.
        """
        found = self.passed(times, strata, side)
        return found if self.strata is None else found * (self.strata[found] == strata)

    def locate(self, outcome: Outcome) -> tuple[Places, Places, Places]:
        """Return, for each row, the knots `passed` at entry, while event-free, and at its time."""
        entry = -np.inf if outcome.entry is None else outcome.entry
        entered = self.passed(entry, outcome.strata) + np.zeros(len(outcome.time), np.intp)
        reached = self.passed(outcome.time, outcome.strata)
        survived = reached if outcome.after is None else self.passed(outcome.after, outcome.strata)
        return entered, survived - outcome.exact, reached

    def level_of(self, passed: Places, strata: Places | None) -> Places:
        """Return the knot that holds the baseline once so many are `passed`."""
        return passed if self.strata is None else passed * (self.strata[passed] == strata)


def _search(keys: Any, wanted: Any, side: Side) -> Places:
    """Return `searchsorted`. Long queries go in sorted pieces, for the cache and for Ctrl-C."""
    if np.size(wanted) < 10_000:
        return np.searchsorted(keys, wanted, side)
    flat, found = np.ravel(wanted), np.empty(np.size(wanted), np.intp)
    for start in range(0, len(flat), 1 << 20):
        order = start + flat[start : start + (1 << 20)].argsort()
        found[order] = keys.searchsorted(flat[order], side)
    return found.reshape(np.shape(wanted))


def innermost(outcome: Outcome) -> Knots:
    """Return the upper ends of Turnbull's intervals, the only ones to which a fit gives mass.

    Each runs from a lower end to the next upper end. As Frydman showed, entry counts as an upper
    end, since mass just before it costs the entrant nothing.
    """
    event, count = outcome.event, len(outcome.time)
    entries = () if outcome.entry is None else (outcome.entry,)
    values = np.concatenate([outcome.lower, outcome.time, *entries])
    distinct, keys = np.unique(values, return_inverse=True)
    keys = keys.reshape(-1, count)
    if outcome.strata is not None:
        keys = keys + outcome.strata * len(distinct)

    # At one time, an exact event's lower end comes first, then upper ends, then other lower ends.
    lowers, uppers = 3 * keys[0] + 2 * ~outcome.exact, 3 * keys[1, event] + 1
    ends = np.sort(np.concatenate([lowers, uppers, 3 * keys[2:].ravel() + 1]))
    ends = ends[1:][(ends[1:] % 3 == 1) & (ends[:-1] % 3 != 1)]
    covering = np.sort(lowers[event]).searchsorted(ends) - np.sort(uppers).searchsorted(ends)
    strata, ranks = np.divmod(ends[covering > 0] // 3, len(distinct))
    times = np.append(-np.inf, distinct[ranks])
    return Knots(times, None if outcome.strata is None else np.append(-1, strata))


def sum_over_ranges(starts: Places, stops: Places, values: Any, size: int) -> Array:
    """Return at each knot the sum of the values whose range (start, stop] holds it."""
    changes = np.bincount(starts + 1, values, size + 1) - np.bincount(stops + 1, values, size + 1)
    return np.cumsum(changes[:size], dtype=float)
