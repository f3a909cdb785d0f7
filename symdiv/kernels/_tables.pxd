from symdiv.kernels._abi cimport SERIES_TERMS, column_kernels, interval_kernel


cdef class LinkKernels:
    cdef readonly str name, title
    cdef readonly tuple aliases
    cdef readonly object kl, kl_reverse, renyi, renyi_reverse
    cdef interval_kernel terms
    cdef double[1 + SERIES_TERMS] shape

    cdef void fill_terms(
        self, const double *lower, const double *upper, double **out, size_t n
    ) noexcept nogil


cdef class Variant:
    cdef readonly str name
    cdef readonly dict links, shaped_links, copulas
    cdef column_kernels columns
