from collections.abc import Callable
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symdiv.models.survival._likelihood import Likelihood

COLLINEARITY_TOLERANCE: float

class Status(IntEnum):
    CONVERGED = 0
    FLAT = 1
    STALLED = 2
    COLLINEAR = 3

_Array = NDArray[np.float64]

class Newton:
    def __init__(
        self,
        model: Likelihood,
        separates: Callable[[list[int]], bool],
        tamed: dict[int, _Array] | None = None,
    ) -> None: ...
    def fit(
        self, features: NDArray[np.intp] | None = None
    ) -> tuple[Status, _Array, _Array, float, int]: ...
    def baseline(self) -> _Array: ...
    def fit_subsets(
        self, included: NDArray[np.bool_], baselines: bool = False
    ) -> tuple[NDArray[Any], ...]: ...
    def fit_additions(
        self, fixed: int
    ) -> tuple[NDArray[np.int8], _Array, _Array, _Array, float]: ...
