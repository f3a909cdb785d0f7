"""Links.

The size of θ runs from 1e-12 to 1e6 (to 400 for Yang-Prentice), the degrees of freedom or the size
of the long-term effect from 0.03 to 30, and the order from 1e-6 to 100, a third of the time within
0.1 of 1. Effects take either sign. A symmetric link has one kernel for both directions.
"""

from collections.abc import Iterator

import mpmath
import textbook
from oracles import form_of, stated

from symdiv.kernels.generated.catalog import LINKS as FACTS
from symdiv.symbolic.catalog import LINKS, Entry
from tools.accuracy.measurement import Measurement
from tools.accuracy.sampling import MEASURES, draw, measure


def _textbook(entry: Entry, values: list[float], order: float, reverse: bool) -> object:
    return textbook.divergence(entry.name, values[0], order, reverse)


def _stated(entry: Entry, values: list[float], order: float, reverse: bool) -> object:
    if form_of(entry, order, reverse) is None:  # KL is the limit of Rényi's divergence.
        order = mpmath.fsub(1, 1e-80, exact=True)
    return stated(entry, values, order, reverse)


def measurements() -> Iterator[Measurement]:
    """Measure each link against its textbook formula, or else its stated forms."""
    for entry, facts in zip(LINKS, FACTS, strict=True):
        decades = -12, 6 if facts.domains[0][1] > 1e6 else 2.6
        for name, renyi, reverse in MEASURES[:: 1 + facts.symmetric]:
            if entry.name in textbook.FORMS or (entry.name in textbook.KL_ALONE and not renyi):
                oracle, count = _textbook, 2000
            else:
                oracle, count = _stated, 300
            points = draw(entry, count, decades, renyi)
            found = measure(entry, name, reverse, "formula in mpmath", oracle, points)
            yield found._replace(axis="|θ|")
