"""Write the full likelihood of any design as a weighted sum of intervals' log-probabilities."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from symdiv.models.survival.knots import Knots, innermost, sum_over_ranges
from symdiv.models.survival.outcome import Array, Mask, Outcome, Places

# The weight, relative to the mean, of a made-up subject who keeps a level finite.
_GHOST = 0.01


class Pieces(NamedTuple):
    """Intervals from one knot's level to another's. The knot after the last is at +∞."""

    rows: Places  #: whose features each takes
    below: NDArray[np.intc]
    above: NDArray[np.intc]
    signs: Array  #: 1 for what was seen, -1 for survival to entry, 0 for a made-up subject
    weights: Array  #: with their signs


class Grid(NamedTuple):
    """The likelihood under truncation or interval censoring, and a point to start from."""

    knots: Knots
    pieces: Pieces
    odds: Array  #: of F at each knot, in a rough estimate without features
    loose: Places  #: the knots at which the baseline need not rise


def lay_pieces(outcome: Outcome, knots: Knots, places: tuple[Places, Places, Places]) -> Pieces:
    """Return the pieces of the rows that say anything, given `Knots.locate`."""
    entered, survived, reached = places
    end = len(knots.times)
    seen = outcome.event | (survived > entered)
    entered, survived = (knots.level_of(k, outcome.strata) for k in (entered, survived))
    first, second = np.flatnonzero(seen), np.flatnonzero(seen & (entered > 0))
    rows, signs = np.append(first, second), np.repeat([1.0, -1.0], [len(first), len(second)])
    below = np.append(survived[first], entered[second])
    above = np.append(np.where(outcome.event, reached, end)[first], np.full(len(second), end))
    weights = signs * outcome.case_weights[rows]
    return Pieces(rows, below.astype(np.intc), above.astype(np.intc), signs, weights)


def make_grid(outcome: Outcome) -> Grid:
    """Lay out the likelihood of any outcome."""
    knots = innermost(outcome)
    size, opens, event = len(knots.times), knots.opens, outcome.event
    entered, survived, reached = places = knots.locate(outcome)
    outlived = sum_over_ranges(entered, survived, None, size) > 0
    certain = ~outlived & np.append(opens[1:], True)  # the last of its stratum, with level +∞
    certain[0], needed = False, np.zeros(size, bool)
    needed[reached[event & (reached == survived + 1)]] = True

    # Under truncation all who are at risk may fail before others enter, and a stratum's first knot
    # may have no mass. Either would send a level to infinity, and a ghost stops it on the way.
    gaps, firsts = np.flatnonzero(~outlived & ~certain)[1:], np.flatnonzero(opens & ~needed)
    later = gaps[~opens[gaps]]
    failures = np.flatnonzero(event)[np.argsort(reached[event])]
    hosts = failures[reached[failures].searchsorted(np.concatenate([gaps, later, firsts]))]
    ghosts: tuple[Any, ...] = (
        hosts,
        np.concatenate([gaps, later - 1, 0 * firsts]).astype(np.intc),
        np.append(np.full(len(gaps) + len(later), size), firsts).astype(np.intc),
        np.zeros(len(hosts)),
        np.repeat([1, -1, 1], [len(gaps), len(later), len(firsts)]) * _GHOST * outcome.mean_weight,
    )
    seen: tuple[Any, ...] = lay_pieces(outcome, knots, places)
    fields: list[Any] = [np.append(*pair) for pair in zip(seen, ghosts, strict=True)]
    order = outcome.take(fields[0]).sorted_rows(fields[1])
    odds = _rough_odds(outcome, places, opens, outlived)
    odds[certain] = np.inf
    loose = np.flatnonzero(~(needed | opens | certain))[1:]
    return Grid(knots, Pieces._make(values[order] for values in fields), odds, loose)


def _rough_odds(
    outcome: Outcome, places: tuple[Places, Places, Places], opens: Mask, outlived: Mask
) -> Array:
    """Return Kaplan and Meier's estimate, with each event spread evenly over its knots."""
    entered, survived, reached = places
    size, event, weights = len(opens), outcome.event, outcome.case_weights
    starts, stops = survived[event], reached[event]
    shares = weights[event] / (stops - starts)
    failing = np.maximum(sum_over_ranges(starts, stops, shares, size), shares.min())
    surviving = sum_over_ranges(entered, survived, weights, size)
    surviving += sum_over_ranges(starts, stops, shares * stops, size) - np.arange(size) * failing
    surviving = np.where(outlived, np.maximum(surviving, weights.min()), failing)
    hazards = np.log1p(failing / surviving)
    hazards[0] = 0
    totals = hazards.cumsum()
    return np.expm1(totals - np.maximum.accumulate((totals - hazards) * opens))
