cdef extern from "kernel.h" nogil:
    ctypedef void (*divergence_kernel)(const double **, double, double *, size_t) noexcept
    ctypedef void (*interval_kernel)(
        const double *, const double *, double **, size_t, const double *
    ) noexcept
    ctypedef void (*column_kernel)(
        const double **, const double *, size_t, size_t, double *
    ) noexcept

    enum:
        LOG_MASS, SLOPE_LOWER, SLOPE_UPPER, CURVE_LOWER, CURVE_UPPER, COUPLING, INTERVAL_TERMS
        SERIES_TERMS

    ctypedef struct link_kernels:
        divergence_kernel kl, kl_reverse, renyi, renyi_reverse
        interval_kernel interval

    ctypedef struct column_kernels:
        column_kernel combine, project, gram

    ctypedef struct kernel_set:
        const link_kernels *links
        column_kernels columns
