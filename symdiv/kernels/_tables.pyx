"""Bind the C kernels of one instruction set to Python."""

import numpy as np

from symdiv.kernels._abi cimport INTERVAL_TERMS, divergence_kernel, kernel_set, link_kernels
from symdiv.kernels._loop cimport make_ufunc

cdef extern from "kernel.h":
    const kernel_set symdiv_baseline, symdiv_avx2, symdiv_avx512
    bint SYMDIV_HAS_AVX2, SYMDIV_HAS_AVX512


cdef class LinkKernels:
    """A link's ufuncs, and its likelihood kernel for the fitters."""

    def __init__(self, str name, str title, functions, size_t interval=0, tuple aliases=()):
        """Take the four divergences, and the address of the interval kernel if there is one."""
        self.name, self.title, self.aliases = name, title, aliases
        self.kl, self.kl_reverse, self.renyi, self.renyi_reverse = functions
        self.interval = <interval_kernel>interval

    @property
    def has_likelihood(self):
        """Whether the survival fitters can use this link."""
        return self.interval != NULL

    cdef void fill_terms(
        self, const double *lower, const double *upper, double **out, size_t n
    ) noexcept nogil:
        self.interval(lower, upper, out, n)

    def interval_terms(self, const double[::1] lower, const double[::1] upper):
        """Return log P(lower < X <= upper) and its derivatives, in the rows that kernel.h lists."""
        cdef double *rows[<int>INTERVAL_TERMS]
        if self.interval == NULL or lower.shape[0] != upper.shape[0]:
            raise ValueError("interval terms need a location link and as many lower as upper ends")
        cdef double[:, ::1] terms = np.empty((INTERVAL_TERMS, lower.shape[0]))
        for k in range(INTERVAL_TERMS):
            rows[k] = &terms[k, 0]
        self.fill_terms(&lower[0], &upper[0], rows, lower.shape[0])
        return terms.base


cdef LinkKernels bind_link(str name, str title, tuple aliases, const link_kernels *kernels):
    prefix = name.replace("-", "_")
    functions = (
        make_ufunc(kernels.kl, 1, False, f"{prefix}_kl"),
        make_ufunc(kernels.kl_reverse, 1, False, f"{prefix}_kl_reverse"),
        make_ufunc(kernels.renyi, 1, True, f"{prefix}_renyi"),
        make_ufunc(kernels.renyi_reverse, 1, True, f"{prefix}_renyi_reverse"),
    )
    return LinkKernels(name, title, functions, <size_t>kernels.interval, aliases)


def ufunc_at(size_t address, int parameters, bint takes_order, str name):
    """Return a ufunc for the kernel at `address`, in a library that stays loaded."""
    return make_ufunc(<divergence_kernel>address, parameters, takes_order, name)


include "generated/links.pxi"


def available_variants():
    """Return the names of the variants that this processor can run, fastest last."""
    return ("baseline",) + ("avx2",) * SYMDIV_HAS_AVX2 + ("avx512",) * SYMDIV_HAS_AVX512


cdef class Variant:
    """Every kernel, compiled for one instruction set."""

    def __cinit__(self, str name):
        cdef const kernel_set *kernels = &symdiv_baseline
        if name not in available_variants():
            choices = ", ".join(available_variants())
            raise ValueError(f"unknown SIMD variant {name!r}; this processor runs {choices}")
        if name == "avx2":
            kernels = &symdiv_avx2
        elif name == "avx512":
            kernels = &symdiv_avx512
        self.name, self.links, self.columns = name, bind_links(kernels), kernels.columns
