"""Harrell's concordance, for any censoring and truncation."""

import numpy as np

from symdiv.models.survival._pairs import count_pairs
from symdiv.models.survival.outcome import Array, Outcome


def concordance(effects: Array, outcome: Outcome) -> float:
    """Return the share of ordered pairs in which the earlier event has the larger effect.

    A pair is ordered if one is seen to outlive the other's event, in the same stratum and after
    its own entry. It counts with the product of its weights, and half if its effects are equal.
    """
    count, weights, events = len(effects), outcome.case_weights, np.flatnonzero(outcome.event)
    entry = np.full(count, -np.inf) if outcome.entry is None else outcome.entry
    rows = np.concatenate([np.arange(count), events, np.arange(count)])
    times = np.concatenate([outcome.lower, outcome.time[events], entry])
    # At one time, exact events leave, then all events are compared, others leave, and rows enter.
    turns = np.concatenate([2 * ~outcome.exact, np.full(len(events), 1), np.full(count, 3)])
    keys = 4 * np.unique(times, return_inverse=True)[1] + turns
    order = outcome.take(rows).sorted_rows(keys)
    changes = np.concatenate([-weights, weights[events], weights])
    ranks = np.unique(effects, return_inverse=True)[1][rows]
    agreeing, tied, opposed = count_pairs(ranks[order], changes[order], turns[order] == 1)
    pairs = agreeing + tied + opposed
    return (agreeing + tied / 2) / pairs if pairs > 0 else np.nan
