"""What was seen of each subject's event time, and the design of the study."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from symdiv.models.errors import name_rows

if TYPE_CHECKING:
    import pandas as pd

Array = NDArray[np.float64]
Places = NDArray[np.intp]
Mask = NDArray[np.bool_]


class Outcome(NamedTuple):
    """A finite time for each row, and whether the event had come by then. The rest is optional."""

    time: Array
    event: Mask
    entry: Array | None = None  #: the row would not be in the data had its event come by then
    after: Array | None = None  #: the event came after this, unless it equals `time`
    strata: Places | None = None
    weights: Array | None = None
    offset: Array | None = None
    clusters: Places | None = None

    @property
    def case_weights(self) -> Array:
        """Each row's weight."""
        return np.ones(len(self.time)) if self.weights is None else self.weights

    @property
    def mean_weight(self) -> float:
        """The mean of the weights."""
        return 1.0 if self.weights is None else float(self.weights.mean())

    @property
    def lower(self) -> Array:
        """The last time at which the event is known not to have come, or its exact time."""
        return self.time if self.after is None else self.after

    @property
    def exact(self) -> Mask:
        """The rows whose event time is known."""
        return self.event if self.after is None else self.event & (self.after == self.time)

    @property
    def default_errors(self) -> str:
        """The sandwich if there are clusters, or weights that cannot be counts of subjects."""
        fractional = self.weights is not None and (self.weights % 1).any()
        return "sandwich" if fractional or self.clusters is not None else "ordinary"

    def take(self, rows: Any) -> Outcome:
        """Return some of the rows."""
        fields: Any = (None if values is None else values[rows] for values in self)
        return Outcome._make(fields)

    def sorted_rows(self, keys: NDArray[Any]) -> Places:
        """Return the rows in order of stratum, and then of `keys`."""
        order = keys.argsort()
        return order if self.strata is None else order[self.strata[order].argsort(kind="stable")]


def refuse(rows: Any, problem: str, index: pd.Index | None) -> None:
    """Raise an error that names the first of `rows`, if any is marked."""
    if rows.any():
        raise ValueError(f"{problem} in {name_rows(rows, index)}")


def decode_events(event: Array) -> Mask:
    """Decode events that are 0 and 1 or, as in R's ``Surv``, 1 and 2."""
    happened = event == 1
    ones = np.count_nonzero(happened)
    if ones != np.count_nonzero(event):
        happened = event == 2
        if ones + np.count_nonzero(happened) != len(event):
            codes = np.unique(event)
            raise ValueError(
                "the event must be coded 0/1, false/true or 1/2, but it has the values "
                f"{', '.join(f'{code:g}' for code in codes[:6])}{', ...' * (len(codes) > 6)}; "
                "say which is the event, as in Surv(time, status == 2)"
            )
    return happened


def right_censored(time: Array, event: Array, index: pd.Index | None) -> Outcome:
    """Check times that run from an origin, and so cannot be negative."""
    if not (time.min() >= 0 and time.max() < np.inf):
        refuse(time < 0, "the time is negative", index)
        refuse(~np.isfinite(time), "the time is not finite", index)
    return Outcome(time, decode_events(event))


def between(lower: Array, upper: Array, index: pd.Index | None) -> Outcome:
    """Check outcomes that lie in (lower, upper], or are exact where the ends are equal."""
    refuse(lower > upper, "the interval's lower end is above its upper end", index)
    event = upper < np.inf
    time = np.where(event, upper, lower)
    refuse(~np.isfinite(time), "the time is not finite", index)
    return Outcome(time, event, after=None if (lower == time).all() else lower)


def complete(outcome: Outcome, index: pd.Index | None, **design: Any) -> Outcome:
    """Add the other fields to the times and events, and check them all."""
    outcome = outcome._replace(**design)
    if (weights := outcome.weights) is not None:
        refuse(~np.isfinite(weights), "the weight is not finite", index)
        refuse(weights < 0, "the weight is negative", index)
        if not weights.any():
            raise ValueError("all the weights are zero")
    if outcome.offset is not None:
        refuse(~np.isfinite(outcome.offset), "the offset is not finite", index)
    if (entry := outcome.entry) is not None:
        refuse(np.isnan(entry), "the entry time is missing", index)
        refuse(entry >= outcome.time, "the entry time is not before the exit time", index)
        if outcome.after is not None:
            outcome = outcome._replace(after=np.maximum(outcome.after, entry))
    if not outcome.event.any():
        raise ValueError(f"there are no events: all {len(outcome.time)} times are censored")
    return outcome
