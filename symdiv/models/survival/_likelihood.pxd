from symdiv.kernels._abi cimport column_kernels
from symdiv.models.survival._sample cimport Sample


cdef class Likelihood:
    cdef readonly Sample sample
    cdef column_kernels kernels
    cdef list arrays
    cdef Py_ssize_t size
    cdef const double **columns
    cdef const double **block
    cdef double *coef
    cdef double *direction
    cdef double *gradient
    cdef double *information
    cdef double baseline_decrement
    cdef bint baseline_definite, use_outer_products

    cdef double *allocate(self, Py_ssize_t count) except NULL
    cdef const double **rows_from(self, Py_ssize_t start) noexcept nogil
    cdef void predict(self, double *eta) noexcept nogil
    cdef void add_rows(self, const double *slopes, const double *curvatures) noexcept nogil

    cdef void restart(self) noexcept nogil
    cdef double evaluate(self) noexcept nogil
    cdef void complete_direction(self) noexcept nogil
    cdef void move(self, double step) noexcept nogil
