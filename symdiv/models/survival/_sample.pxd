cimport numpy as cnp


cdef enum:
    BLOCK = 256  # rows that are worked on together, so that they stay in the cache


cdef class Sample:
    cdef readonly Py_ssize_t rows, features, times, events
    cdef readonly object order, design, scales, gram
    cdef double *z
    cdef double *gram_data
    cdef int[::1] _first, _deaths

    cdef sort(self, const double[:] time, const cnp.npy_bool[:] event)
    cdef standardise(self, const double[:, :] X)
    cdef multiply(self)
