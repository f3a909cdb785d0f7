import numpy as np

class FamilyKernels:
    kl: np.ufunc
    renyi: np.ufunc
    def __init__(self, row: int, parameters: int, name: str, variant: str) -> None: ...
