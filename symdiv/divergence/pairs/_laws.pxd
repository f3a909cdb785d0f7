from libc.math cimport fabs

cdef enum:
    BLOCK = 768  # the most points that a law is given at once

# The points anchor + offset. The sum is kept apart, since it may not fit a double.
cdef struct Points:
    double anchor[BLOCK]
    double offset[BLOCK]
    int count

# Log densities, each high + low give or take error. A density that is truly zero is -inf with no
# error. One that underflowed is -inf with an infinite error, and one that is unknown is NaN.
cdef struct Logs:
    double high[BLOCK]
    double low[BLOCK]
    double error[BLOCK]


cdef inline double remainder(double y, double base, double top) noexcept:
    """Return base (exp(y) - 1 - y), given that base exp(y) is `top`."""
    if not fabs(y) < 0.125:
        return top - base * (1 + y) if base else top
    return base * y * y * (1 / 2.0 + y * (1 / 6.0 + y * (1 / 24.0 + y * (1 / 120.0 + y * (
        1 / 720.0 + y * (1 / 5040.0 + y * (1 / 40320.0 + y * (1 / 362880.0 + y / 3628800.0))))))))


cdef class Law:
    cdef readonly const double[:] lower, upper
    cdef readonly bint analytic
    cdef double floor
    cdef int evaluate(self, Py_ssize_t i, const Points *x, bint fine, Logs *out) except -1
    cdef void spread(self, Py_ssize_t i, const Logs *own, int count, double *out) noexcept
    cdef void confine(self, Py_ssize_t i, const Points *x, Logs *out) noexcept
