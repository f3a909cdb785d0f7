"""Copulas.

The size of the parameter is its distance from independence, or |ρ| / (1 - |ρ|) if it ends at ±1.
Against a formula, sizes run from 1e-12 to 1e12, with orders and degrees of freedom as for links.
Where there is no formula, or only a series that is slow to sum, the reference is the trapezoidal
rule on the definition in long double. That reaches only sizes from 0.03 to 4, orders below 1, and
4 degrees of freedom.
"""

from collections.abc import Iterator
from functools import lru_cache

import mpmath
import numpy as np
import sympy
from oracles import Grid, form_of, stated

from symdiv.symbolic.catalog import COPULAS, Entry
from tools.accuracy.measurement import Measurement
from tools.accuracy.sampling import MEASURES, draw, measure


@lru_cache(maxsize=12)
def _grid(place: int, values: tuple[float, ...]) -> Grid:
    return Grid(COPULAS[place], values, dtype=np.longdouble)


def _on_grid(entry: Entry, values: list[float], order: float, reverse: bool) -> object:
    exact = _grid(COPULAS.index(entry), tuple(values)).divergence(order, reverse)
    return mpmath.fdiv(*exact.as_integer_ratio(), dps=30)


def measurements() -> Iterator[Measurement]:
    """Measure each copula against its stated forms, or else against its definition."""
    for entry in COPULAS:
        for name, renyi, reverse in MEASURES:
            form = form_of(entry, 0.5 if renyi else 1, reverse)
            if form is not None and all(len(h.ap) < 3 for h in form.atoms(sympy.hyper)):
                count = 40 if len(entry.domains) > 1 else 300
                points = draw(entry, count, (-12, 12), renyi)
                yield measure(entry, name, reverse, "formula in mpmath", stated, points)
                continue
            orders = np.linspace(0.05, 0.95, 12) if renyi else [1] * 12
            points = [
                (size, [values[0], 4][: len(values)], order)
                for (size, values, _), order in zip(
                    draw(entry, 12, (-1.5, 0.6), False), orders, strict=True
                )
            ]
            yield measure(entry, name, reverse, "trapezoidal rule", _on_grid, points)
