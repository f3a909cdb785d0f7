"""Check survival times and event indicators."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from symdiv.models.errors import name_rows

if TYPE_CHECKING:
    import pandas as pd

    from symdiv.models.design import Design, ModelFrame


class Outcome(NamedTuple):
    """Finite, non-negative times, and whether each ended in the event."""

    time: NDArray[np.float64]
    event: NDArray[np.bool_]


def as_numbers(values: ArrayLike, role: str) -> NDArray[np.float64]:
    """Convert to doubles, with NaN for whatever is missing or masked. Durations count in days."""
    if isinstance(values, np.ma.MaskedArray):
        values = np.ma.filled(values.astype(float), np.nan)
    array = np.asarray(values)
    if array.dtype.kind == "m":
        return array / np.timedelta64(1, "D")
    try:
        if array.dtype.kind in "Mc":
            raise TypeError(f"it has type {array.dtype}")
        if array.dtype == object:
            import pandas as pd

            array = np.where(pd.isna(array), np.nan, array)
        return np.asarray(array, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{role} must be numeric: {error}") from error


def check_outcome(
    time: NDArray[np.float64], event: NDArray[np.float64], index: pd.Index | None = None
) -> Outcome:
    """Check the times, and decode events that are 0 and 1 or, as in R's ``Surv``, 1 and 2."""
    if not (time.min() >= 0 and time.max() < np.inf):
        for problem, rows in (("negative", time < 0), ("not finite", ~np.isfinite(time))):
            if rows.any():
                raise ValueError(f"the time is {problem} in {name_rows(rows, index)}")
    dead = event == 1
    ones = np.count_nonzero(dead)
    if ones != np.count_nonzero(event):
        dead = event == 2
        if ones + np.count_nonzero(dead) != len(event):
            codes = np.unique(event)
            raise ValueError(
                "the event must be coded 0/1, false/true or 1/2, but it has the values "
                f"{', '.join(f'{code:g}' for code in codes[:6])}{', ...' * (len(codes) > 6)}; "
                "say which is the event, as in Surv(time, status == 2)"
            )
    elif not ones:
        raise ValueError(f"there are no events: all {len(event)} times are censored")
    return Outcome(time, dead)


def evaluate_outcome(frame: ModelFrame, design: Design) -> Outcome:
    """Evaluate a formula's ``Surv(time, event)`` on the rows of `design`."""

    def surv(time: ArrayLike, event: ArrayLike | None = None, *more: object) -> Outcome:
        if more:
            raise ValueError("Surv takes a time and an event: only right censoring is supported")
        times = as_numbers(time, "the time")
        role = "the event (or a comparison, such as status == 'dead')"
        events = np.ones_like(times) if event is None else as_numbers(event, role)
        times, events = (np.broadcast_to(a, len(design.frame)) for a in (times, events))
        return check_outcome(times, events, design.index)

    outcome = frame.evaluate_outcome(design, {"Surv": surv})
    if not isinstance(outcome, Outcome):
        raise ValueError(f"the left side must be Surv(time, event), not {frame.outcome}")
    return outcome
