"""One kernel's results beside their exact values."""

import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

import mpmath
import numpy as np


class Measurement(NamedTuple):
    """A row of the table. The rows of one kernel share a panel of the plot."""

    kernel: str
    measure: str
    reference: str
    x: Sequence[float]  #: positive, for the plot's horizontal axis
    got: Sequence[float]
    exact: Sequence[Any]  #: mpmath numbers
    axis: str = "size of the parameter"

    def errors(self) -> np.ndarray:
        """Return rows of x, the error in ULP and the relative error.

        Exact values outside the range of normal doubles are left out.
        """
        rows = []
        with mpmath.workdps(40):
            for x, got, exact in zip(self.x, self.got, self.exact, strict=True):
                if sys.float_info.min < exact < sys.float_info.max:
                    error = abs(mpmath.mpf(float(got)) - exact)
                    rows.append((x, error / np.spacing(float(exact)), error / exact))
        return np.array(rows, float).T
