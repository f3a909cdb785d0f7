import numpy as np
from numpy.typing import NDArray

class LevelSystem:
    def __init__(self, size: int, rows: int, width: int) -> None: ...
    def load(
        self,
        levels: NDArray[np.float64],
        below: NDArray[np.intc],
        above: NDArray[np.intc],
        terms: NDArray[np.float64],
    ) -> None: ...
    def divide(self, sides: NDArray[np.float64]) -> NDArray[np.float64]: ...
