import numpy as np
from numpy.typing import NDArray

from symdiv.divergence.pairs._laws import Law

_Array = NDArray[np.float64]
MAX_PANELS: int

class Quadrature:
    exhausted: bool
    def __init__(self, first: Law, second: Law | None) -> None: ...
    def run(
        self, orders: _Array, places: _Array, widths: _Array, discrete: bool, tolerance: float
    ) -> _Array: ...
