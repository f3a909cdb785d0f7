"""The partial sums that break a Dirichlet distribution into beta distributions."""

import numpy as np


def breaks(const double[:, :] alpha):
    """Return each entry but the first, and the sum of those before it as a pair of doubles."""
    cdef double[:, :, ::1] found = np.empty((3, alpha.shape[0], alpha.shape[1] - 1))
    cdef double high, low, entry, total, part
    for i in range(alpha.shape[0]):
        high, low = alpha[i, 0], 0
        for k in range(alpha.shape[1] - 1):
            entry = alpha[i, k + 1]
            found[0, i, k], found[1, i, k], found[2, i, k] = entry, high, low
            total = high + entry
            part = total - high
            high, low = total, low + ((high - (total - part)) + (entry - part))
    return found.base
