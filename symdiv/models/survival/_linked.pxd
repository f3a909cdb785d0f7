from symdiv.kernels._abi cimport INTERVAL_TERMS
from symdiv.kernels._tables cimport LinkKernels
from symdiv.models.survival._likelihood cimport Likelihood
from symdiv.models.survival._sample cimport BLOCK


cdef class LinkedLikelihood(Likelihood):
    cdef LinkKernels link
    cdef int *below
    cdef int *above
    cdef double *null_levels
    cdef double *steps
    cdef double *recorded
    cdef double[BLOCK] lower, upper, eta, scratch
    cdef double[INTERVAL_TERMS][BLOCK] storage
    cdef double *terms[INTERVAL_TERMS]

    cdef void invert_odds(self) noexcept nogil
    cdef int find_terms(self, Py_ssize_t start, Py_ssize_t count) except -1 nogil
