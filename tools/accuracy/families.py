"""Families.

Each closed form is compared with the same formula in mpmath, at 1,000 pairs for KL and 250 for
each of the Rényi orders 0.3 and 2.5. They come equally from five regions: parameters near 1, close
pairs, pairs that differ by 1e-16 to 1e-2, and parameters spread over about 1e±10 and 1e±60. The
kernels take the quickest form whose error bound is below 1e-12, or about 4,000 ULP, and so do not
aim at the last digit.
"""

import numpy as np
from families import PUBLIC, REGIONS, exact_values, label, random_pairs

from symdiv.divergence.pairs.precise import closed_forms
from tools.accuracy.measurement import Measurement


def _measure(form, measure, orders, count):
    gaps, got, exact = [], [], []
    for region in REGIONS:
        first, second = random_pairs(form, region, count, seed=2)
        a, b = (np.array(list(side.parameters.values())) for side in (first, second))
        gap = (abs(a - b) / np.maximum(abs(a), abs(b))).max(axis=0)
        for order in orders:
            gaps += list(gap)
            got += list(closed_forms(first, second, order))
            exact += list(exact_values(first, second, order))
    axis = "largest relative gap in a parameter"
    return Measurement(label(form), measure, "closed form in mpmath", gaps, got, exact, axis)


def measurements():
    """Yield the errors of each family that has a closed form."""
    for form in PUBLIC:
        for row in (_measure(form, "KL", [1.0], 200), _measure(form, "Rényi", [0.3, 2.5], 50)):
            if row.errors().size:
                yield row
