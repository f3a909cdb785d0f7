import numpy as np
from numpy.typing import NDArray

from symdiv.models.survival._sample import Sample

class Likelihood:
    sample: Sample
    def __init__(self, sample: Sample) -> None: ...

class PartialLikelihood(Likelihood):
    def information_at(self, coef: NDArray[np.float64]) -> NDArray[np.float64]: ...
    def weight_slopes(self, coef: NDArray[np.float64]) -> NDArray[np.float64]: ...
