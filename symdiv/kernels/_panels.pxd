cimport cython

from symdiv.kernels._adaptive cimport Problem

cdef enum:
    TERMS = 20
    BASES = 3  # panels from zero, each an eighth as wide as the last

cdef enum State:
    UNKNOWN, FITTED, HALVED, DIRECT

ctypedef struct Panel:
    State state
    Panel *halves
    double series[TERMS]


@cython.final
cdef class Table:
    cdef Problem problem
    cdef Panel bases[2][BASES]  # in z, by its sign
    cdef Panel *roots[4096]  # in the signed square root of z, by its sign and exponent
    cdef double last_z, last_value  # the latest value that no panel served

    cdef double at(self, double z) except -1
    cdef double by_root(self, double z) except -1
    cdef double direct(self, double z) except -1
    cdef int fit(self, Panel *panel, double centre, double radius, int depth) except -1


cdef double insist(const Problem *problem, double z) except -1
