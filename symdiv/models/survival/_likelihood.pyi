from symdiv.models.survival._sample import Sample

class Likelihood:
    sample: Sample
    def __init__(self, sample: Sample) -> None: ...
