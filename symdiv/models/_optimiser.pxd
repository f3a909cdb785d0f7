cpdef enum Status:
    # A strict local maximum, which may be on a bound.
    CONVERGED = 0
    # The value has settled, but some direction has no curvature: the parameters drift to infinity
    # along it, or are not identified.
    FLAT = 1
    # The value was still rising, or could not be evaluated.
    STALLED = 2


cdef class Objective:
    cdef readonly Py_ssize_t size
    cdef object raised  # the exception that ended an evaluation
    cdef double unheard  # the work since the last check for Ctrl-C

    cdef double evaluate(self, const double *x, double *gradient, double *information) noexcept nogil
    cdef bint must_stop(self, double work) noexcept nogil
    cdef int raise_if_stopped(self) except -1 nogil


cdef class Optimiser:
    cdef Objective objective
    cdef Py_ssize_t size
    cdef object workspace
    cdef double *lower
    cdef double *upper
    cdef double *gradient
    cdef double *information
    cdef double *factor
    cdef double *scales
    cdef double *direction
    cdef double *trial
    cdef double ridge
    cdef public int limit
    cdef readonly int iterations
    cdef readonly double value

    cdef int run(self, double *x) except -1 nogil
    cdef double evaluate(self, const double *x) except? -1 nogil
    cdef double find_direction(self, const double *x) noexcept nogil
    cdef bint factorise(self, double ridge) noexcept nogil
    cdef void solve(self) noexcept nogil
    cdef void find_escape(self) noexcept nogil
    cdef bint is_settled(self, const double *x) noexcept nogil
    cdef double move(self, const double *x, double step) noexcept nogil
    cdef int search(self, double *x, double slack) except -1 nogil
