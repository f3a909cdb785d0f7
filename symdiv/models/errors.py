"""Why a model cannot be fitted, and how messages point at the cause."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

if TYPE_CHECKING:
    import pandas as pd


class CollinearityError(ValueError):
    """A feature is constant, or a linear combination of others."""


class SeparationError(ValueError):
    """Some features order the event times perfectly, so no finite coefficients are best."""


class ConvergenceWarning(RuntimeWarning):
    """A fit stopped short of an optimum."""


def check_choice(option: str, value: object, choices: Sequence[str]) -> str:
    """Return `value` if it is one of `choices`, and otherwise raise an error that lists them."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"unknown {option} {value!r}; choose from {', '.join(choices)}")
    return value


def name_rows(flagged: ArrayLike, index: pd.Index | None = None) -> str:
    """Name the first flagged row, by its label in `index` if given, and count the others."""
    first, *others = np.flatnonzero(flagged)
    if index is None:
        name = f"row {first}"
    else:
        name = f"{'line' if index.name == 'line' else 'row'} {index[first]}"
    return f"{name} (and {len(others)} more)" if others else name


def list_some(names: Sequence[str], most: int = 20) -> str:
    """List the first few names."""
    return f"{', '.join(names[:most])}{', ...' * (len(names) > most)}"
