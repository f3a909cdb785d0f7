"""Read new rows as the fit read its own."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from symdiv.models.columns import as_frame
from symdiv.models.design import ModelFrame
from symdiv.models.encoder import check_finite
from symdiv.models.errors import list_some, name_rows
from symdiv.models.fitted import Array
from symdiv.models.names import find_column
from symdiv.models.regression.inputs import per_row
from symdiv.models.trajectories.inputs import Source, by_subject, check_outcomes, check_times
from symdiv.models.trajectories.model import Model
from symdiv.models.trajectories.panel import Panel


def read_column(source: Source, data: pd.DataFrame, role: str, given: Any = None) -> Array:
    """Return the numbers that were `given`, or else the column that had this role in the fit."""
    given = _named(source, role) if given is None else given
    if isinstance(given, str):
        given = data[find_column(given, data.columns)]
    return check_finite(np.asarray(per_row(given, len(data), role)), role, data.index)


def _named(source: Source, role: str) -> str:
    if (name := source.columns[role]) is None:
        remedy = "give offset= for new rows" if role == "offset" else "new rows cannot have it"
        raise ValueError(f"{role} was given as values and not as a column's name, so {remedy}")
    return name


def read_curves(source: Source, data: pd.DataFrame, offset: Any) -> dict[str, Array]:
    """Return the designs and the offsets of the mean and the zero part."""
    parts = {"zero": np.empty((len(data), 0)), "offsets": np.zeros((2, len(data)))}
    for place, part in enumerate(("mean", "zero")):
        if part in source.encoders:
            encoded = source.encoders[part].encode(data)
            parts[part] = encoded.matrix
            parts["offsets"][place] += 0 if encoded.offset is None else encoded.offset
    if offset is not None or "offset" in source.columns:
        parts["offsets"][0] += read_column(source, data, "offset", offset)
    return parts


def read_subjects(
    source: Source, model: Model, times: Array, data: Any, offset: Any
) -> tuple[Panel, tuple[Hashable, ...]]:
    """Return the panel of some new subjects, without the rows that lack an outcome."""
    data = as_frame(data)
    columns = {role: _named(source, role) for role in ("subject", "time")}
    # As a term, the outcome is examined for any dependence on the other rows.
    terms = f"outcome_of_row ~ I({source.outcome})"
    frame = ModelFrame(terms, data.assign(outcome_of_row=0.0), columns=columns)
    design = frame.design()
    if design.encoder.pooled or any(design.encoder.states.values()):
        raise ValueError(
            f"{source.outcome} depends on the other rows, so it has no value on new ones; "
            "make it a column of the data"
        )
    y, subjects = design.matrix[:, 0], frame.groups("subject", design)
    assert subjects is not None
    check_outcomes(model.family, y, design.index)
    if offset is not None:
        offset = read_column(source, data, "offset", offset)[design.rows]
    data = data.iloc[design.rows]

    time = read_column(source, data, "time")
    times = times if len(model.variances) else np.unique(time)
    if ((waves := pd.Index(times).get_indexer(time)) < 0).any():
        raise ValueError(
            f"the model has no variance for time {time[waves < 0][0]:g}, in "
            f"{name_rows(waves < 0, data.index)}; its times are "
            f"{list_some([f'{each:g}' for each in times])}"
        )
    check_times(subjects, waves, times, data.index)
    encoder = source.encoders["membership"]
    features = by_subject(encoder.encode(data).matrix, encoder.names, subjects, data.index)
    parts, ones = read_curves(source, data, offset), np.ones(len(features))
    panel = Panel.of_rows(y, subjects.codes, waves, times, ones, membership=features, **parts)
    return panel, subjects.levels
