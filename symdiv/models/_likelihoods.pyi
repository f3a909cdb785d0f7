from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from symdiv.kernels import Variant

class RowLikelihood:
    name: str
    predictors: int
    def __init__(self, name: str, variant: Variant = ...) -> None: ...
    def derivatives(
        self, y: ArrayLike, predictors: Sequence[ArrayLike], trials: ArrayLike | None = None
    ) -> NDArray[np.float64]: ...
    def constants(self, y: ArrayLike, trials: ArrayLike | None = None) -> NDArray[np.float64]: ...
