"""Let pandas, xarray and Dask parameters give results of their own type."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np


def is_container(value: Any) -> bool:
    """Whether `value` is an array with labels or blocks, as opposed to a plain one."""
    if isinstance(value, np.ndarray):
        return False
    return hasattr(value, "__array_ufunc__") and hasattr(value, "ndim")


def is_lazy(value: Any) -> bool:
    """Whether `value` is a Dask array."""
    return hasattr(value, "numblocks")


def aligned(arrays: list[Any]) -> list[Any]:
    """Give arrays the same labels, shape and blocks, by the containers' own arithmetic."""
    zero = sum(np.isnan(array) * 0.0 for array in sorted(arrays, key=is_container, reverse=True))
    return [zero + array for array in arrays]


def keeping_type(function: Callable[..., Any], arrays: list[Any]) -> Any:
    """Apply an elementwise function of NumPy arrays to containers."""
    first, *rest = aligned(arrays)
    if is_lazy(first):
        return first.map_blocks(function, *rest, meta=np.empty(0))
    return np.isnan(first) * 0.0 + function(*(np.asarray(array, float) for array in (first, *rest)))
