from symdiv.kernels._abi cimport column_kernels
from symdiv.models.survival._sample cimport Sample


cdef enum Memo:  # what the next evaluation does with the terms of a point that many fits start from
    IGNORE
    RECORD
    REPLAY


cdef class Likelihood:
    cdef readonly Sample sample
    cdef column_kernels kernels
    cdef list arrays
    cdef Py_ssize_t size, knots
    cdef const double **columns
    cdef const double **block
    cdef const double *weights
    cdef const double *offset
    cdef double *coef
    cdef double *direction
    cdef double *gradient
    cdef double *information
    cdef double *levels
    cdef Memo memo
    cdef double work, damping, baseline_decrement, last_step
    cdef bint baseline_definite, baseline_settled, concave, kinked, barred, damps_rows

    cdef double *allocate(self, Py_ssize_t count) except NULL
    cdef const double **rows_from(self, Py_ssize_t start) noexcept nogil
    cdef void predict(self, Py_ssize_t start, Py_ssize_t count, double *eta) noexcept nogil
    cdef double measure(self) except? -1 nogil

    cdef void restart(self) noexcept nogil
    cdef double evaluate(self) except? -1 nogil
    cdef double adapt(self) noexcept nogil
    cdef int reduce(self) except -1 nogil
    cdef double complete_direction(self) noexcept nogil
    cdef void move(self, double step) noexcept nogil
    cdef void finish(self) noexcept nogil
    cdef double report(self, double objective) noexcept nogil


cdef class PartialLikelihood(Likelihood):
    cdef const Py_ssize_t[::1] arrivals, arrived
    cdef double *event_weights

    cdef int add_rows(self, const double *slopes, const double *curvatures) except -1 nogil
    cdef place(self, const double[::1] coef)
