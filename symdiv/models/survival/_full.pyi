from symdiv.kernels import LinkKernels
from symdiv.models.survival._likelihood import Likelihood
from symdiv.models.survival._sample import Sample

class FullLikelihood(Likelihood):
    def __init__(self, sample: Sample, link: LinkKernels) -> None: ...
