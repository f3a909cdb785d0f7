import numpy as np
from numpy.typing import NDArray

from symdiv.models.survival.grid import Grid
from symdiv.models.survival.knots import Knots
from symdiv.models.survival.outcome import Outcome

class Sample:
    outcome: Outcome
    grid: Grid | None
    knots: Knots
    rows: int
    features: int
    times: int
    events: int
    order: NDArray[np.intp]
    design: NDArray[np.float64]
    centres: NDArray[np.float64]
    scales: NDArray[np.float64]
    gram: NDArray[np.float64]
    weights: NDArray[np.float64] | None
    weight_scale: float
    def __init__(
        self, X: NDArray[np.float64], outcome: Outcome, grid: Grid | None = None
    ) -> None: ...
    def narrowed(self, features: NDArray[np.intp]) -> Sample: ...
