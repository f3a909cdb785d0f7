"""Single passes over the data, which NumPy would make in several."""

import numpy as np

from libc.float cimport DBL_EPSILON
from libc.math cimport fabs

from symdiv.kernels import ACTIVE
from symdiv.kernels._abi cimport column_kernels
from symdiv.kernels._tables cimport Variant

cdef enum:
    BLOCK = 256  # rows that are taken at a time
    NARROW = 32

#: The most features that `narrow_gram` takes. With more, BLAS is quicker.
NARROW_FEATURES = NARROW

cdef column_kernels kernels = (<Variant>ACTIVE).columns
cdef double[::1] ones = np.ones(BLOCK)


def are_counts(const double[:] values, double most):
    """Return whether all the values are whole numbers from 0 to `most`."""
    cdef double value
    for i in range(values.shape[0]):
        value = values[i]
        if not (0 <= value <= most and <long long>value == value):
            return False
    return True


def narrow_gram(const double[:, ::1] columns, bint intercept, const double[::1] weights):
    """Return the weighted products of features that are one to a row, after any intercept."""
    cdef Py_ssize_t j, k, start = 0, n = columns.shape[1], p = columns.shape[0] + intercept
    cdef const double *block[NARROW + 1]
    if columns.shape[0] > NARROW or (weights is not None and weights.shape[0] != n):
        raise ValueError("the features are too many, or the weights do not match them")
    cdef double[:, ::1] gram = np.zeros((p, p))
    cdef bint weighted = weights is not None
    with nogil:
        block[0] = &ones[0]
        while start < n:
            for j in range(intercept, p):
                block[j] = &columns[j - intercept, start]
            k = min(n - start, <Py_ssize_t>BLOCK)
            kernels.gram(block, &weights[start] if weighted else &ones[0], p, k, &gram[0, 0])
            start += BLOCK
        for j in range(p):
            for k in range(j):
                gram[k, j] = gram[j, k]
    return gram.base


def standardise(const double[:, :] X, bint centred):
    """Return finite features one to a row and within [-1, 1], with their centres and scales."""
    cdef Py_ssize_t i, j, start = 0, n = X.shape[0], p = X.shape[1]
    cdef double[:, ::1] columns = np.empty((p, n))
    cdef double[::1] centres = np.zeros(p), scales = np.ones(p)
    cdef double a, b, c, centre, spread

    with nogil:
        for j in range(p if centred else 0):
            # A median, since one gross outlier would drag the mean far from every other value.
            a, b, c = X[n // 4, j], X[n // 2, j], X[3 * n // 4, j]
            centres[j] = max(min(a, b), min(max(a, b), c))
        while start < n:
            for j in range(p):
                centre = centres[j]
                for i in range(start, min(n, start + BLOCK)):
                    columns[j, i] = X[i, j] - centre
            start += BLOCK
        for j in range(p):
            spread = largest(&columns[j, 0], n)
            a = 0  # values that differ only by rounding are a constant
            if spread > 8 * DBL_EPSILON * fabs(centres[j]):
                scales[j], a = spread, 1 / spread
            for i in range(n):
                columns[j, i] *= a
    return columns.base, centres.base, scales.base


cdef inline double largest(const double *values, Py_ssize_t count) noexcept nogil:
    cdef double[4] tops = [0, 0, 0, 0]  # four chains, which the processor overlaps
    for i in range(count):
        tops[i & 3] = max(tops[i & 3], fabs(values[i]))
    return max(tops[0], tops[1], tops[2], tops[3])
