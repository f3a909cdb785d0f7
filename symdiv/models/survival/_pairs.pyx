"""Count ordered pairs with a Fenwick tree."""

import numpy as np

cimport numpy as cnp


def count_pairs(const Py_ssize_t[:] ranks, const double[:] changes, const cnp.npy_bool[:] asks):
    """Go through a list that changes the weight at some ranks, and `asks` about others.

    Return the weight that lay below, at and above the ranks asked about, each time multiplied by
    the asker's own entry in `changes`.
    """
    cdef Py_ssize_t i, k, size = np.max(ranks, initial=0) + 1
    cdef double[::1] tree = np.zeros(size + 1), held = np.zeros(size)
    cdef double below = 0, level = 0, pairs = 0, total = 0

    with nogil:
        for i in range(ranks.shape[0]):
            k = ranks[i]
            if asks[i]:
                level += changes[i] * held[k]
                pairs += changes[i] * total
                while k:
                    below += changes[i] * tree[k]
                    k &= k - 1
            else:
                held[k] += changes[i]
                total += changes[i]
                k += 1
                while k <= size:
                    tree[k] += changes[i]
                    k += k & -k
    return below, level, pairs - below - level
