cimport cython


cdef enum:
    # 20 nodes on a panel 3 wide interpolate a weight to about 1e-13.
    NODES = 20
    WIDTH = 3


@cython.final
cdef class Panels:
    cdef Py_ssize_t count, nodes, start, stop, features
    cdef double scale
    cdef double[::1] keys, positions
    cdef int[::1] homes, counts
    cdef object room
    cdef double *decays
    cdef double *excesses
    cdef double *exposures
    cdef double *tied_exposures
    cdef double *scratch
    cdef double *at_risk
    cdef double *tied

    cdef reserve(self, Py_ssize_t count)
    cdef int place(self) except -1 nogil
    cdef Py_ssize_t search(self, double key) noexcept nogil
    cdef Py_ssize_t interpolate(self, Py_ssize_t row, double *shares) noexcept nogil
    cdef void spread(
        self, Py_ssize_t row, double times, double *sums, const double **columns, Py_ssize_t p
    ) noexcept nogil
    cdef double read(self, Py_ssize_t row, const double *values) noexcept nogil
    cdef void enter(self, Py_ssize_t row) noexcept nogil
    cdef void leave(self, Py_ssize_t row, Py_ssize_t p) noexcept nogil
    cdef double focus(self, double odds) noexcept nogil
