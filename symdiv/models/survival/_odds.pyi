import numpy as np
from numpy.typing import NDArray

from symdiv.models.survival._likelihood import PartialLikelihood
from symdiv.models.survival._sample import Sample

class OddsLikelihood(PartialLikelihood):
    def __init__(self, sample: Sample, growth: float = 1) -> None: ...
    def level_slopes(self, coef: NDArray[np.float64], knot: int) -> NDArray[np.float64]: ...
    def level_errors(self, coef: NDArray[np.float64]) -> NDArray[np.float64]: ...
