"""Run replicates that are quicker when many are drawn at once."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from symdiv.models.fitted import Array
from symdiv.models.parallel import replicate


def batch_size(rows: int) -> int:
    """Return how many replicates of `rows` rows make a task of some milliseconds."""
    return min(max(10_000 // rows, 1), 500)


def in_batches(
    draw: Callable[[int, np.random.Generator], Array],
    count: int,
    size: int,
    seed: Any,
    workers: int | None,
) -> Array:
    """Return `count` replicates, of which ``draw(size, rng)`` gives `size` at a time."""
    batches = -(-count // size)
    task = partial(draw, -(-count // batches))
    drawn = replicate(task, batches, seed=seed, workers=workers, unit="batch")
    return np.concatenate(drawn)[:count]
