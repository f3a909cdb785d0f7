import numpy as np
from numpy.typing import NDArray

_Array = NDArray[np.float64]

def divergences(
    mean: _Array, cov: _Array, mean2: _Array, cov2: _Array, orders: _Array, /
) -> _Array: ...
