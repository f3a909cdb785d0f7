import numpy as np
from numpy.typing import NDArray

def count_pairs(
    ranks: NDArray[np.intp], changes: NDArray[np.float64], asks: NDArray[np.bool_]
) -> tuple[float, float, float]: ...
