"""Read a survival outcome from the left side of a formula, or from arrays."""

from __future__ import annotations

import re
from collections.abc import Hashable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from symdiv.models.columns import as_numbers, find_groups
from symdiv.models.errors import check_choice
from symdiv.models.survival.outcome import (
    Array,
    Mask,
    Outcome,
    between,
    complete,
    decode_events,
    refuse,
    right_censored,
)

if TYPE_CHECKING:
    from symdiv.models.design import Design, ModelFrame

# The number of columns that each of R's types of Surv takes, and how it is written.
_FORMS = {
    "right": (2, "Surv(time, event)"),
    "counting": (3, "Surv(entry, time, event)"),
    "left": (2, "Surv(time, event, type='left')"),
    "interval": (3, "Surv(time, time2, code, type='interval')"),
    "interval2": (2, "Surv(lower, upper, type='interval2')"),
}
_EVENT = "the event (or a comparison, such as status == 'dead')"


def survival_frame(formula: str, data: object, weights: Any = None) -> ModelFrame:
    """Parse a formula that may have strata, offsets and clusters."""
    from symdiv.models.design import ModelFrame  # formulaic is slow to import

    specials = ("offset", "strata", "cluster")
    frame = ModelFrame(formula, data, specials=specials, columns={"weights": weights})
    if re.search(r"""\btype\s*=\s*["']interval""", frame.outcome):
        frame.tolerate_missing_outcome()
    return frame


def evaluate_outcome(frame: ModelFrame, design: Design) -> Outcome:
    """Evaluate a formula's left side and special terms on the rows of `design`."""
    functions: dict[str, Any] = {"Surv": partial(Surv, index=design.index), "cbind": _refuse_counts}
    outcome = frame.evaluate_outcome(design, functions)
    if not isinstance(outcome, Outcome):
        values = frame.response(design)
        outcome = Outcome(values, np.ones(len(values), bool))
    return complete(
        outcome,
        design.index,
        strata=design.strata and design.strata.codes,
        weights=frame.numbers("weights", design),
        offset=design.offset,
        clusters=design.cluster and design.cluster.codes,
    )


def _refuse_counts(*columns: Any) -> None:
    raise ValueError("the left side must be Surv() or a number; counts need a binomial family")


def Surv(
    time: Any,
    time2: Any = None,
    event: Any = None,
    *,
    index: pd.Index,
    type: str | None = None,
    entry: Any = None,
) -> Outcome:
    """R's ``Surv``, where any type may also have an `entry`."""

    def numbers(values: Any, role: str = "the time") -> Array:
        return np.array(np.broadcast_to(as_numbers(values, role), len(index)))

    given = [values for values in (time, time2, event) if values is not None]
    kind = check_choice("type", type or ("right", "counting")[len(given) == 3], tuple(_FORMS))
    given += [True] * (kind == "right" and len(given) == 1)
    if len(given) != _FORMS[kind][0] or (kind == "counting" and entry is not None):
        raise ValueError(f"an outcome of type {kind!r} is written {_FORMS[kind][1]}")
    if kind == "counting":
        entry = given.pop(0)
    first, last = numbers(given[0]), numbers(given[-1], "the time" if "2" in kind else _EVENT)

    if kind == "left":
        outcome = between(np.where(decode_events(last), first, -np.inf), first, index)
    elif kind == "interval2":
        outcome = between(np.fmax(first, -np.inf), np.fmin(last, np.inf), index)
    elif kind == "interval":
        codes = "0 (right-censored), 1 (exact), 2 (left-censored) or 3 (an interval)"
        refuse(~np.isin(last, range(4)), f"the code is not {codes}", index)
        upper = np.select([last == 0, last == 3], [np.inf, numbers(given[1])], first)
        refuse(np.isnan(first) | np.isnan(upper), "the time is missing", index)
        outcome = between(np.where(last == 2, -np.inf, first), upper, index)
    else:
        outcome = right_censored(first, last, index)
    return outcome if entry is None else outcome._replace(entry=numbers(entry, "the entry time"))


def check_aligned(*values: object) -> None:
    """Refuse pandas objects that would be matched wrongly by position."""
    labels = [each.index for each in values if isinstance(each, (pd.Series, pd.DataFrame))]
    if any(not index.equals(labels[0]) and index.isin(labels[0]).all() for index in labels[1:]):
        raise ValueError("the arguments have the same row labels in different orders")


def array_outcome(
    time: Any,
    event: Any = None,
    *,
    usable: Mask | None = None,
    entry: Any = None,
    lower: Any = None,
    strata: Any = None,
    weights: Any = None,
    offset: Any = None,
    cluster: Any = None,
) -> tuple[Outcome, Mask, tuple[Hashable, ...]]:
    """Return the outcome of the `usable` rows that lack nothing, those rows, and the strata."""
    given = {"time": time, "event": event, "entry": entry, "lower": lower}
    given |= {"weights": weights, "offset": offset}
    columns: dict[str, Any] = {k: as_numbers(v, k) for k, v in given.items() if v is not None}
    for role, labels in (("strata", strata), ("cluster", cluster)):
        if labels is not None:
            columns[role] = np.asarray(labels, None if hasattr(labels, "dtype") else object)
    kept = np.ones(np.size(time), bool) if usable is None else usable.copy()
    for role, values in columns.items():
        if values.shape != kept.shape:
            raise ValueError(
                f"the features and {role} must have shapes (n, p) and (n,), but n is {len(kept)} "
                f"and {role} has the shape {values.shape}"
            )
        kept &= values == values if values.dtype.kind == "f" else pd.notna(values)
    if not kept.any():
        raise ValueError(f"no rows are left to fit: {len(kept)} were given, and none is complete")
    index = None if kept.all() else pd.Index(np.flatnonzero(kept))
    columns = {role: v.copy() if index is None else v[kept] for role, v in columns.items()}

    time, event, lower = (columns.pop(role, None) for role in ("time", "event", "lower"))
    if event is not None and lower is None:
        outcome = right_censored(time, event, index)
    else:
        happened = True if event is None else decode_events(event)
        if lower is None:
            refuse(np.isinf(time), "the time is not finite", index)
        lower = time if lower is None else np.where(happened, lower, time)
        outcome = between(lower, np.where(happened, time, np.inf), index)
    levels: tuple[Hashable, ...] = ()
    if strata is not None:
        columns["strata"], levels = find_groups(columns["strata"], "strata", sort=True)
    if cluster is not None:
        columns["clusters"] = find_groups(columns.pop("cluster"), "cluster").codes
    return complete(outcome, index, **columns), kept, levels
