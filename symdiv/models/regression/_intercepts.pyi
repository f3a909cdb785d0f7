import numpy as np
from numpy.typing import NDArray

from symdiv.models._optimiser import Objective
from symdiv.models.fitted import Array

class RandomIntercepts(Objective):
    exact: bool
    def __init__(
        self,
        likelihood: object,
        y: Array,
        trials: Array,
        design: Array,
        offset: Array,
        starts: NDArray[np.intp],
        weights: Array,
    ) -> None: ...
    def values(self, theta: Array, outcomes: Array) -> Array: ...
    def describe(self, theta: Array) -> tuple[Array, Array]: ...
