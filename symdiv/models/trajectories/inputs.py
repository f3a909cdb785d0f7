"""Turn a formula and long data into a panel, or say what is wrong with them."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from symdiv.models.columns import Groups
from symdiv.models.design import ModelFrame
from symdiv.models.encoder import Encoder
from symdiv.models.errors import name_rows
from symdiv.models.fitted import Array
from symdiv.models.regression.inputs import check_weights
from symdiv.models.trajectories.families import (
    COUNTS,
    DISCRETE,
    TWO_PART,
    has_zero_part,
    is_possible,
)
from symdiv.models.trajectories.panel import Index, Panel, distinct, first_places

MAX_CLASSES = 20
#: The most times that may each have a variance. A growth mixture's covariance then has 465 entries.
MAX_TIMES = 30
#: The most coefficients of all the classes together. A Newton step costs their square per subject.
MAX_COEFFICIENTS = 1000

_VISITS = "let time number the visits, and keep the exact times in the formula"


class Source(NamedTuple):
    """Where a panel came from, and how to read more data like it."""

    outcome: str
    columns: dict[str, str | None]  #: the name for each role, or None if it was given as values
    encoders: dict[str, Encoder]  #: for "mean", "membership" and any "zero"
    subjects: tuple[Hashable, ...]
    rows: Index
    dropped: int

    @property
    def names(self) -> dict[str, tuple[str, ...]]:
        """The features of each part."""
        return {"zero": ()} | {part: encoder.names for part, encoder in self.encoders.items()}

    def subject_index(self, subjects: tuple[Hashable, ...]) -> pd.Index:
        """Label a table that has a row for each of these subjects."""
        return pd.Index(subjects, name=self.columns["subject"], tupleize_cols=False)


def read_panel(
    formula: str, data: object, family: str, membership: str | None, columns: Mapping[str, Any]
) -> tuple[Panel, Source]:
    """Evaluate the formulas on the complete rows. `columns` gives the auxiliary ones by role."""
    for role in ("subject", "time"):
        if columns[role] is None:
            raise ValueError(f"{role} must name a column of the data")
    frame = ModelFrame(
        formula,
        data,
        parts=1 + has_zero_part(family),
        intercept=True,
        specials=("offset",),
        extra={"membership": "1" if membership is None else membership},
        columns=columns,
    )
    designs = {"mean": (mean := frame.design()), "membership": frame.design(part="membership")}
    zero, offsets = np.empty((len(mean.rows), 0)), np.zeros((2, len(mean.rows)))
    encoders = {part: design.encoder for part, design in designs.items()}
    if has_zero_part(family):
        designs["zero"] = design = frame.design(part=1) if frame.parts > 1 else mean
        zero, encoders["zero"] = design.matrix, design.encoder
        if design is mean:  # the mean's terms, but not its offset
            encoders["zero"] = mean.encoder.features_only()
        elif design.offset is not None:
            offsets[1] = design.offset
    for part, design in designs.items():
        if not design.names:
            raise ValueError(f"the {part} part has no terms; keep its intercept")
    offsets[0] = sum(x for x in (mean.offset, frame.numbers("offset", mean)) if x is not None)

    subjects, time = frame.groups("subject", mean), frame.numbers("time", mean)
    assert subjects is not None
    assert time is not None
    waves, times = pd.factorize(time, sort=True)
    check_times(subjects, waves, times, mean.index)
    y = frame.response(mean)
    check_outcomes(family, y, mean.index)
    if family in TWO_PART and (y < 0).any():
        raise ValueError(f"the outcome is negative in {name_rows(y < 0, mean.index)}")
    weights = frame.numbers("weights", mean)
    if weights is not None:
        check_weights(weights, mean.index)
        weights = by_subject(weights[:, None], ["weights"], subjects, mean.index)[:, 0]
    features = designs["membership"]
    panel = Panel.of_rows(
        y,
        subjects.codes,
        waves,
        times,
        np.ones(len(subjects.levels)) if weights is None else weights,
        mean=mean.matrix,
        zero=zero,
        offsets=offsets,
        membership=by_subject(features.matrix, features.names, subjects, mean.index),
    )
    named = {r: v if isinstance(v, str) else None for r, v in columns.items() if v is not None}
    dropped = len(frame) - len(y)
    return panel, Source(frame.outcome, named, encoders, subjects.levels, mean.rows, dropped)


def check_outcomes(family: str, y: Array, index: pd.Index | None = None) -> None:
    """Refuse outcomes that the family cannot produce."""
    if y.ndim != 1:
        raise ValueError("the outcome must be one column")
    if (wrong := ~is_possible(family, y)).any():
        wanted = "a whole number from 0 up" if family in DISCRETE else "finite"
        found = f"{name_rows(wrong, index)} has {y[wrong][0]:g}"
        raise ValueError(f"a {family} outcome must be {wanted}, but {found}")


def check_times(subjects: Groups, waves: Index, times: Array, index: pd.Index) -> None:
    """Refuse two rows of one subject at one time."""
    codes, firsts = distinct([subjects.codes * len(times) + waves])
    if (again := firsts[codes] != np.arange(len(codes))).any():
        row = again.argmax()
        raise ValueError(
            f"subject {subjects.levels[subjects.codes[row]]!r} has a second row at time "
            f"{times[waves[row]]:g}, in {name_rows(again, index)}"
        )


def by_subject(matrix: Array, names: Any, subjects: Groups, index: pd.Index) -> Array:
    """Return each subject's row of a matrix, which must not change within a subject."""
    values = matrix[first_places(subjects.codes, len(subjects.levels))]
    for name, column, first in zip(names, matrix.T, values.T, strict=True):
        # A basis such as poly() may round equal inputs differently.
        if (changed := abs(column - first[subjects.codes]) > 1e-12 * abs(first).max()).any():
            subject = subjects.levels[subjects.codes[changed.argmax()]]
            raise ValueError(
                f"{name} must be the same in all of a subject's rows, but changes for subject "
                f"{subject!r}, in {name_rows(changed, index)}"
            )
    return values


def check_estimable(family: str, panel: Panel, classes: int) -> None:
    """Refuse a panel of positive weights that leaves whole parts of the model undetermined."""
    if len(panel.weights) < classes:
        raise ValueError(f"{len(panel.weights)} subjects are too few for {classes} classes")
    each = panel.mean.shape[1] + panel.zero.shape[1] + panel.membership.shape[1]
    if (count := classes * each - panel.membership.shape[1]) > MAX_COEFFICIENTS:
        raise ValueError(f"the classes have {count} coefficients; the limit is {MAX_COEFFICIENTS}")
    if family != "normal" and not panel.y.any():
        raise ValueError("every outcome is zero")
    if family not in COUNTS and len(panel.times) > MAX_TIMES:
        raise ValueError(
            f"time has {len(panel.times)} different values, each with a variance of its own, and "
            f"the limit is {MAX_TIMES}; {_VISITS}"
        )
    if family != "normal":
        return
    seen = np.zeros((len(panel.weights), len(panel.times)))
    seen[panel.units, panel.waves[panel.cells]] = 1
    for first, second in panel.times[np.argwhere(seen.T @ seen == 0)]:
        raise ValueError(
            f"no subject was seen at both times {first:g} and {second:g}, so their covariance "
            f"cannot be estimated; {_VISITS}"
        )
