cimport numpy as cnp
from cpython.exc cimport PyErr_CheckSignals


cdef enum:
    BLOCK = 256  # rows that are worked on together, so that they stay in the cache


cdef inline int listen(double *work, double products) except -1 nogil:
    """Count some multiplications into `work`, and look for Ctrl-C once they are many."""
    work[0] += products
    if work[0] > 5e7:
        work[0] = 0
        with gil:
            PyErr_CheckSignals()
    return 0


cdef class Sample:
    cdef readonly Py_ssize_t rows, features, times, events
    cdef readonly object outcome, grid, knots, order, entries
    cdef readonly object design, centres, scales, gram, weights, offset
    cdef readonly double weight_scale, offset_centre
    cdef double *z
    cdef double *gram_data
    cdef int[::1] _first, _deaths
    cdef cnp.npy_bool[::1] _opens

    cdef sort(self)
    cdef standardise(self, const double[:, :] X)
    cdef multiply(self)
