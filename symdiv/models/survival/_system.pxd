ctypedef struct Span:
    int below, above
    double coupling


cdef class LevelSystem:
    cdef object arrays
    cdef Py_ssize_t size, width, spanning
    cdef const double *levels
    cdef Span *spans
    cdef double work
    cdef double[::1] sums, couplings
    cdef double[:, ::1] inverses, ratios, vectors, scalars

    cdef void clear(self, const double *levels) noexcept nogil
    cdef void add(
        self, const int *below, const int *above, double **terms, Py_ssize_t count
    ) noexcept nogil
    cdef bint factor(self) noexcept nogil
    cdef int solve(self, const double *sides, double *x, Py_ssize_t count) except -1 nogil
    cdef void substitute(self, int which, double *x, Py_ssize_t count) noexcept nogil
    cdef void multiply(self, const double *x, double *out, Py_ssize_t count) noexcept nogil
    cdef void dot(
        self, const double *x, const double *y, double *out, Py_ssize_t count
    ) noexcept nogil
