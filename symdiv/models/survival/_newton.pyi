from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from symdiv.models.survival._likelihood import Likelihood

COLLINEARITY_TOLERANCE: float

class Status(IntEnum):
    CONVERGED = 0
    FLAT = 1
    STALLED = 2
    COLLINEAR = 3

class Newton:
    def __init__(self, model: Likelihood) -> None: ...
    def fit(self) -> tuple[Status, NDArray[np.float64], NDArray[np.float64], float, int]: ...
    def fit_subsets(
        self, included: NDArray[np.bool_]
    ) -> tuple[NDArray[np.int8], NDArray[np.float64], NDArray[np.float64]]: ...
