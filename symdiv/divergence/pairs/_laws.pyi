from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from symdiv.kernels._families import FamilyKernels

_Array = NDArray[np.float64]

class Law:
    analytic: bool
    def log_density(self, points: _Array) -> _Array: ...

class CatalogLaw(Law):
    def __init__(
        self, kernels: FamilyKernels, table: _Array, lower: _Array, upper: _Array
    ) -> None: ...

class CallbackLaw(Law):
    def __init__(
        self,
        function: Callable[[int, _Array], _Array],
        shift: _Array,
        lower: _Array,
        upper: _Array,
        discrete: bool,
        gaps: bool,
    ) -> None: ...

class MixtureLaw(Law):
    def __init__(
        self, components: list[Law], weights: _Array, lower: _Array, upper: _Array
    ) -> None: ...
