from symdiv.kernels._abi cimport divergence_kernel


cdef object make_tabulated(
    str variant, str prefix, bint takes_order, bint reverse, divergence_kernel kl, str name
)
