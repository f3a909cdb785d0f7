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


cdef class Law:
    cdef readonly const double[:] lower, upper
    cdef readonly bint analytic
    cdef double floor
    cdef int evaluate(self, Py_ssize_t i, const Points *x, bint fine, Logs *out) except -1
    cdef void confine(self, Py_ssize_t i, const Points *x, Logs *out) noexcept
