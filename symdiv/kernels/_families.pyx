"""Bind the families' kernels, which csrc/families/table.h describes."""

from symdiv.kernels._abi cimport divergence_kernel
from symdiv.kernels._loop cimport make_ufunc

cdef extern from "families/table.h":
    ctypedef struct family_kernels:
        divergence_kernel kl, renyi
        density_kernel density

    const family_kernels *symdiv_families_baseline
    const family_kernels *symdiv_families_avx2
    const family_kernels *symdiv_families_avx512
    const family_kernels *symdiv_fine_families_baseline
    const family_kernels *symdiv_fine_families_avx2
    const map_kernel symdiv_families_baseline_exp, symdiv_families_avx2_exp
    const map_kernel symdiv_families_avx512_exp


cdef class FamilyKernels:
    """One row of the table. Its ufuncs give -1 where they cannot vouch for a result."""

    def __cinit__(self, size_t row, int parameters, str name, str variant):
        cdef const family_kernels *rough = symdiv_families_baseline
        cdef const family_kernels *fine = symdiv_fine_families_baseline
        if variant == "avx2":
            rough, fine = symdiv_families_avx2, symdiv_fine_families_avx2
        elif variant == "avx512":
            rough, fine = symdiv_families_avx512, symdiv_fine_families_avx2
        self.kl = make_ufunc(rough[row].kl, 2 * parameters, False, f"{name}_kl")
        self.renyi = make_ufunc(rough[row].renyi, 2 * parameters, True, f"{name}_renyi")
        self.rough_density, self.fine_density = rough[row].density, fine[row].density


cdef map_kernel vector_exp(str variant) except NULL:
    if variant == "baseline":
        return symdiv_families_baseline_exp
    return symdiv_families_avx2_exp if variant == "avx2" else symdiv_families_avx512_exp
