"""Draw arguments for an entry of the catalog, and measure its kernels against an oracle."""

from collections.abc import Callable
from typing import Any

import numpy as np
from oracles import inside, kernel

from symdiv.symbolic.catalog import Entry
from tools.accuracy.measurement import Measurement

#: Each measure's name, whether it takes an order, and whether it is reversed.
MEASURES = [
    ("KL", False, False),
    ("KL, reverse", False, True),
    ("Rényi", True, False),
    ("Rényi, reverse", True, True),
]

Point = tuple[float, list[float], float]  # a size, the parameters, and the order


def draw(entry: Entry, count: int, decades: tuple[float, float], renyi: bool) -> list[Point]:
    """Draw sizes evenly in their logs, and orders that are ordinary, spread out, or next to 1."""
    rng = np.random.default_rng(0)
    first, *others = entry.domains.values()
    points = []
    for k, size in enumerate(10 ** rng.uniform(*decades, count)):
        signs = rng.choice([-1, 1], 2)
        values = [inside(first, size, signs[0])]
        values += [inside(domain, 10 ** rng.uniform(-1.5, 1.5), signs[1]) for domain in others]
        near_one = 1 + signs[1] * 10 ** rng.uniform(-15, -1)
        order = (rng.uniform(0, 3), 10 ** rng.uniform(-6, 2), near_one)[k % 3]
        points.append((size, values, float(order) if renyi else 1))
    return points


def measure(
    entry: Entry,
    name: str,
    reverse: bool,
    reference: str,
    oracle: Callable[..., Any],
    points: list[Point],
) -> Measurement:
    """Evaluate the kernel, in an array long enough to use its tables, and the oracle."""
    rows = []
    for size, (first, *rest), order in points:
        got = kernel(entry, [np.full(40, first), *rest], order, reverse)[0]
        if got < np.inf:
            rows.append((size, got, oracle(entry, [first, *rest], order, reverse)))
    return Measurement(entry.name, name, reference, *zip(*rows, strict=True))
