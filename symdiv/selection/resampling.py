"""Resample a study's independent units: its clusters, or else its subjects.

A row with a whole weight stands for that many subjects. Any other weight belongs to one subject.
"""

import numpy as np

from symdiv.models.survival.outcome import Outcome
from symdiv.selection.study import Array, Places


def find_units(outcome: Outcome) -> tuple[Places, Places, Array]:
    """Return each row's kind of unit, the number of units of each kind, and one unit's weights."""
    weights = outcome.case_weights
    if outcome.clusters is not None:
        kinds = np.unique(outcome.clusters, return_inverse=True)[1]
        return kinds, np.ones(kinds.max() + 1, np.intp), weights
    rows = np.arange(len(weights))
    if (weights % 1).any():
        return rows, np.ones_like(rows), weights
    return rows, weights.astype(np.intp), np.ones_like(weights)


def resample(outcome: Outcome, rng: np.random.Generator) -> Array:
    """Return the rows' weights in a sample of the units, drawn with replacement."""
    kinds, counts, weights = find_units(outcome)
    return weights * rng.multinomial(counts.sum(), counts / counts.sum())[kinds]


def deal(outcome: Outcome, folds: int, rng: np.random.Generator) -> Places:
    """Return the number of units of each kind in each fold, with events spread evenly."""
    kinds, counts, _ = find_units(outcome)
    if folds > counts.sum():
        raise ValueError(f"there are {folds} folds, but only {counts.sum()} subjects or clusters")
    order = np.lexsort((rng.random(len(counts)), np.bincount(kinds, outcome.event) > 0))
    stops = np.empty_like(counts)
    stops[order] = np.cumsum(counts[order])
    turns = folds - 1 - np.arange(folds)[:, None]  # unit k goes to fold k % folds
    return (stops + turns) // folds - (stops - counts + turns) // folds
