from symdiv.kernels._abi cimport column_kernels
from symdiv.models._optimiser cimport Objective


cdef enum:
    BLOCK = 256  # the subjects whose scores are held at one time


cdef class Classes:
    cdef column_kernels kernels
    cdef readonly Py_ssize_t count, own, shared
    cdef double magnitude
    cdef Objective listener

    cdef void weigh_subjects(self, const double[::1] weights) noexcept nogil
    cdef bint fill_logliks(self, const double *theta, double[:, ::1] out) noexcept nogil
    cdef void gather(self, const double[:, ::1] shares) noexcept nogil
    cdef void improve_own(self, double *theta) noexcept nogil
    cdef void improve_shared(self, double *theta) noexcept nogil
    cdef void fill_scores(
        self, Py_ssize_t k, Py_ssize_t start, Py_ssize_t count, double *out
    ) noexcept nogil
    cdef void add_information(self, double[:, :, ::1] blocks) noexcept nogil


cdef class Columns:
    cdef readonly object array
    cdef object addresses
    cdef Py_ssize_t count, length
    cdef double *data
    cdef const double **each
