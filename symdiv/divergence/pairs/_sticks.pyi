import numpy as np
from numpy.typing import NDArray

def breaks(alpha: NDArray[np.float64]) -> NDArray[np.float64]: ...
