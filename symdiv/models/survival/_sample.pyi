import numpy as np
from numpy.typing import NDArray

class Sample:
    rows: int
    features: int
    times: int
    events: int
    order: NDArray[np.intp]
    first: NDArray[np.intc]
    deaths: NDArray[np.intc]
    design: NDArray[np.float64]
    scales: NDArray[np.float64]
    gram: NDArray[np.float64]
    def __init__(
        self, X: NDArray[np.float64], time: NDArray[np.float64], event: NDArray[np.bool_]
    ) -> None: ...
