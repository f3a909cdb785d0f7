from symdiv.kernels import LinkKernels
from symdiv.models.survival._linked import LinkedLikelihood
from symdiv.models.survival._sample import Sample
from symdiv.models.survival.shape import Shape

class GridLikelihood(LinkedLikelihood):
    def __init__(self, sample: Sample, link: LinkKernels, shape: Shape) -> None: ...
