cdef extern from "families/table.h" nogil:
    ctypedef void (*density_kernel)(
        const double *, double, const double *, const double *, double *, double *, double *, size_t
    ) noexcept
    ctypedef void (*map_kernel)(const double *, double *, size_t) noexcept


cdef class FamilyKernels:
    cdef readonly object kl, renyi
    cdef density_kernel rough_density, fine_density


cdef map_kernel vector_exp(str variant) except NULL
