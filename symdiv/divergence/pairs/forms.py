"""What the library knows of a built-in family in one parameterisation."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from symdiv.kernels import ACTIVE
from symdiv.kernels._families import FamilyKernels


class Domain(NamedTuple):
    """The values that a parameter may take."""

    low: float
    has_low: bool
    high: float
    has_high: bool
    whole: bool

    def check(self, values: Any, what: str, infinities: bool = True) -> None:
        """Raise if a value other than NaN is outside. Without `infinities`, those may pass."""
        values = np.asarray(values, float)
        if values.size == 1:
            least = most = values.item()
        else:
            least = most = np.nan
            if infinities or self.low > -np.inf:
                least = np.fmin.reduce(values, axis=None, initial=np.nan)
            if infinities or self.high < np.inf:
                most = np.fmax.reduce(values, axis=None, initial=np.nan)
        if least < self.low or (least == self.low and not self.has_low):
            raise ValueError(f"{what} must be {self}, not {least:.15g}")
        if most > self.high or (most == self.high and not self.has_high):
            raise ValueError(f"{what} must be {self}, not {most:.15g}")
        if self.whole and (broken := np.floor(values) < values).any():
            raise ValueError(f"{what} must be {self}, not {values[broken][0]:.15g}")

    def __str__(self) -> str:
        interval = f"{'(['[self.has_low]}{self.low:g}, {self.high:g}{')]'[self.has_high]}"
        return f"a whole number in {interval}" if self.whole else f"in {interval}"


@dataclass(frozen=True, eq=False)
class Form:
    """A row of the generated table. Each function takes the parameters, in order."""

    row: int
    name: str
    domains: dict[str, Domain]
    discrete: bool
    #: A location about which the density is proved to be even.
    even_about: str | None
    #: The ends of the support, then a centre and a width.
    landmarks: Callable[..., tuple[Any, Any, Any, Any]]
    scipy: str
    to_scipy: Callable[..., dict[str, Any]]
    #: SciPy's name for each parameter, if it has the same ones.
    from_scipy: dict[str, str]
    #: What the positive masses of the SciPy distribution are multiplied by, if zero is modified.
    factor: Callable[..., tuple[Any]] | None
    within: str
    widen: Callable[..., dict[str, Any]] | None

    @cached_property
    def kernels(self) -> FamilyKernels:
        """The compiled divergences and density."""
        return FamilyKernels(self.row, len(self.domains), self.name, ACTIVE.name)
