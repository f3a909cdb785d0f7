from symdiv.kernels._abi cimport divergence_kernel


cdef extern from "integrand.h" nogil:
    enum:
        NODES, SLOTS, POINTS, PATCHES

    ctypedef struct patch:
        int (*enter[2])(double *, double *) noexcept nogil
        void (*logs)(const double *, const double *, double *) noexcept nogil

    ctypedef struct integrand:
        const char *name
        int parameters
        divergence_kernel size
        divergence_kernel known[2]
        int mirrored, vanishes, count
        patch patches[PATCHES]

    ctypedef struct samples:
        double scale[NODES]
        double factor[NODES]
        double terms[NODES]

    ctypedef struct integrand_set:
        const integrand *integrands
        void (*sample)(const double *, double, int, int, samples *) noexcept nogil
        void (*rescale)(const samples *, double, double *) noexcept nogil


ctypedef struct Problem:
    const integrand_set *tools
    const integrand *pair
    bint reverse
    double shape, order


cdef double integrate(const Problem *problem, double z) noexcept nogil


cdef inline double negligible() noexcept nogil:
    """An absolute error that hides the rounding of subnormal numbers."""
    return 1e-316
