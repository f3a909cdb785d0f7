"""Read scikit-survival's outcome arrays."""

from typing import Any

import numpy as np

from symdiv.models.columns import as_numbers
from symdiv.models.survival.outcome import Array, Mask


def split_target(y: Any) -> tuple[Array, Mask]:
    """Return the times and events of a structured array with a boolean field and a numeric one."""
    y = np.asarray(y.to_records(index=False) if hasattr(y, "to_records") else y)
    fields = sorted(y.dtype.names or (), key=lambda name: y.dtype[name].kind == "b")
    if y.ndim != 1 or [y.dtype[name].kind == "b" for name in fields] != [False, True]:
        raise ValueError(
            "y must be a structured array with a boolean event and a time, as "
            "sksurv.util.Surv.from_arrays(event, time) makes, or a data frame of those two columns"
        )
    time = as_numbers(y[fields[0]], "the time in y")
    if not np.isfinite(time).all():
        raise ValueError("a time in y is missing or not finite")
    return time, np.ascontiguousarray(y[fields[1]])
