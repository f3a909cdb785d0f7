from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from symdiv.models._optimiser import Objective
from symdiv.models.fitted import Array
from symdiv.models.regression.parts import Part

class Rows(Objective):
    def __init__(
        self,
        likelihood: object,
        y: Array,
        trials: Array | None,
        weights: Array | None,
        parts: Sequence[Part],
        counts: bool,
    ) -> None: ...
    def constant(self) -> float: ...
    def fit_each(
        self, weights: Array, start: Array, lower: Array, upper: Array
    ) -> tuple[Array, NDArray[np.int8]]: ...
