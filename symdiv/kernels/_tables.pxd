from symdiv.kernels._abi cimport column_kernels, interval_kernel


cdef class LinkKernels:
    cdef readonly str name, title
    cdef readonly tuple aliases
    cdef readonly object kl, kl_reverse, renyi, renyi_reverse
    cdef interval_kernel interval


cdef class Variant:
    cdef readonly str name
    cdef readonly dict links
    cdef column_kernels columns
