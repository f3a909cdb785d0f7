cdef extern from "row_kernels.h" nogil:
    enum:
        MAX_PREDICTORS, MAX_TERMS

    ctypedef void (*row_kernel)(const double **, double **, size_t) noexcept


cdef class RowLikelihood:
    cdef readonly str name
    cdef readonly int predictors
    cdef row_kernel terms, constant

    cdef object apply(self, row_kernel kernel, int outputs, list inputs)
