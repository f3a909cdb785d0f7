from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

class LinkKernels:
    name: str
    title: str
    aliases: tuple[str, ...]
    kl: np.ufunc
    kl_reverse: np.ufunc
    renyi: np.ufunc
    renyi_reverse: np.ufunc
    def __init__(
        self,
        name: str,
        title: str,
        functions: Sequence[Callable[..., Any]],
        interval: int = 0,
        aliases: tuple[str, ...] = (),
    ) -> None: ...
    def at_shape(
        self, name: str, title: str, shape: float, series: Callable[..., Any] | None
    ) -> LinkKernels: ...
    @property
    def has_likelihood(self) -> bool: ...
    def interval_terms(
        self, lower: NDArray[np.float64], upper: NDArray[np.float64]
    ) -> NDArray[np.float64]: ...

class Variant:
    name: str
    links: dict[str, LinkKernels]
    shaped_links: dict[str, LinkKernels]
    copulas: dict[str, LinkKernels]
    def __init__(self, name: str) -> None: ...

def ufunc_at(address: int, parameters: int, takes_order: bool, name: str) -> np.ufunc: ...
def available_variants() -> tuple[str, ...]: ...
