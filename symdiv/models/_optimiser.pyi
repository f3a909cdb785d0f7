from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

class Status(IntEnum):
    CONVERGED = 0
    FLAT = 1
    STALLED = 2

class Optimum(NamedTuple):
    status: Status
    x: NDArray[np.float64]
    value: float
    information: NDArray[np.float64]
    iterations: int

class Objective:
    size: int

def maximise(
    objective: Objective | Callable[[NDArray[np.float64]], tuple[float, ArrayLike, ArrayLike]],
    start: ArrayLike,
    lower: ArrayLike | None = None,
    upper: ArrayLike | None = None,
    iterations: int = 200,
) -> Optimum: ...
