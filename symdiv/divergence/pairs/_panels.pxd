from symdiv.divergence.pairs._laws cimport BLOCK, Law, Logs, Points
from symdiv.kernels._families cimport map_kernel

cdef enum:
    NODES = 24
    BATCH = 32  # panels in a block of points

# How a coordinate u gives the offset from an anchor: w (exp(u) - 1), w exp(-u), or ±u for counts.
cdef enum Chart:
    OUTWARD, INWARD, INTEGERS

# What is integrated: both densities, the excess, and the product p^q r^(1-q).
cdef enum:
    FIRST, SECOND, EXCESS, PRODUCT, PARTS

cdef struct Ray:
    Chart chart
    double anchor, width  # The sign of the width is the direction.

cdef struct Panel:
    Ray ray
    double start, stop
    double sums[PARTS]
    double errors[PARTS]
    double noise[PARTS]  # what the rounding of the log densities may do to the sums
    double log_scale  # of the product's three entries
    double drop  # of the log product, from its largest node to those beside it
    bint final  # whether it cannot be split


cdef class Integrand:
    cdef Law first, second
    cdef Py_ssize_t member
    cdef double order
    cdef bint fine, analytic, inner
    cdef bint distinct, infinite
    cdef map_kernel exp
    cdef Points x
    cdef Logs p, r
    cdef double u[BLOCK]
    cdef double jacobian[BLOCK]
    cdef double logs[3][BLOCK]
    cdef double ratio[BLOCK]
    cdef const double[:, ::1] lobatto

    cdef void place(self, const Ray *ray, int start, int count) noexcept
    cdef int sample(self) except -1
    cdef bint is_usable(self, int k) noexcept
    cdef int integrate(self, Panel *panels, Py_ssize_t count) except -1
    cdef const double *rule(self, const Panel *panel) except NULL
    cdef void add_up(self, Panel *panel, int start, const double *rule) noexcept
