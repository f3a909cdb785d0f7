from symdiv.kernels._abi cimport divergence_kernel


cdef object make_ufunc(divergence_kernel kernel, int parameters, bint takes_order, str name)
