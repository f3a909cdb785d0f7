"""Bind the C kernels of one instruction set to Python."""

import numpy as np

from symdiv.kernels._abi cimport (
    INTERVAL_TERMS,
    SERIES_TERMS,
    divergence_kernel,
    interval_kernel,
    kernel_set,
    link_kernels,
)
from symdiv.kernels._loop cimport make_ufunc
from symdiv.kernels._numeric cimport make_tabulated

from symdiv.kernels.generated.catalog import COPULAS, LINKS

cdef extern from "kernel.h":
    const kernel_set symdiv_baseline, symdiv_avx2, symdiv_avx512
    bint SYMDIV_HAS_AVX2, SYMDIV_HAS_AVX512


cdef class LinkKernels:
    """A link's or a copula's ufuncs, and a location link's likelihood kernel for the fitters."""

    def __init__(self, str name, str title, functions, size_t interval=0, tuple aliases=()):
        """Take the four divergences, and the address of the interval kernel if there is one."""
        self.name, self.title, self.aliases = name, title, aliases
        self.kl, self.kl_reverse, self.renyi, self.renyi_reverse = functions
        self.terms = <interval_kernel>interval

    def at_shape(self, str name, str title, double shape, series):
        """Fix the second parameter. The tail is the mean of `series` over an exponential law."""
        def fixed(ufunc):
            return lambda theta, *order, **options: ufunc(theta, shape, *order, **options)

        def tail(w):  # by the trapezoidal rule, in the log of the draw
            draws = np.exp(np.arange(-450, 25) / 6)
            return series(w[:, None], shape, draws) @ (draws * np.exp(-draws) / 6)

        functions = map(fixed, (self.kl, self.kl_reverse, self.renyi, self.renyi_reverse))
        cdef LinkKernels bound = LinkKernels(name, title, functions, <size_t>self.terms)
        if series is not None:
            chebyshev = np.polynomial.chebyshev
            points = chebyshev.chebpts1(2 * SERIES_TERMS)
            bound.shape = [shape, *chebyshev.chebfit(points, tail(points), SERIES_TERMS - 1)]
        return bound

    @property
    def has_likelihood(self):
        """Whether the survival fitters can use this link."""
        return self.terms != NULL

    cdef void fill_terms(
        self, const double *lower, const double *upper, double **out, size_t n
    ) noexcept nogil:
        self.terms(lower, upper, out, n, self.shape)

    def interval_terms(self, const double[::1] lower, const double[::1] upper):
        """Return log P(lower < X <= upper) and its derivatives, in the rows that kernel.h lists."""
        cdef double *rows[<int>INTERVAL_TERMS]
        if self.terms == NULL or lower.shape[0] != upper.shape[0]:
            raise ValueError("interval terms need a location link and as many lower as upper ends")
        cdef double[:, ::1] terms = np.empty((INTERVAL_TERMS, lower.shape[0]))
        for k in range(INTERVAL_TERMS):
            rows[k] = &terms[k, 0]
        self.fill_terms(&lower[0], &upper[0], rows, lower.shape[0])
        return terms.base


cdef LinkKernels bind(str variant, facts, const kernel_set *kernels):
    """Make each of four ufuncs from its closed form, or else from its integrand."""
    cdef link_kernels row = link_kernels(NULL, NULL, NULL, NULL, NULL)
    if facts.row is not None:
        row = kernels.links[<int>facts.row]
    cdef divergence_kernel[4] closed = [row.kl, row.kl_reverse, row.renyi, row.renyi_reverse]
    functions = []
    for k in range(4):
        takes_order, reverse = divmod(k, 2)
        name = f"{facts.prefix}_{'renyi' if takes_order else 'kl'}{'_reverse' if reverse else ''}"
        functions.append(
            make_ufunc(closed[k], 1, takes_order, name)
            if closed[k] != NULL
            else make_tabulated(variant, facts.prefix, takes_order, reverse, closed[k % 2], name)
        )
    return LinkKernels(facts.name, facts.title, functions, <size_t>row.interval, facts.aliases)


def ufunc_at(size_t address, int parameters, bint takes_order, str name):
    """Return a ufunc for the kernel at `address`, in a library that stays loaded."""
    return make_ufunc(<divergence_kernel>address, parameters, takes_order, name)


def available_variants():
    """Return the names of the variants that this processor can run, fastest last."""
    return ("baseline",) + ("avx2",) * SYMDIV_HAS_AVX2 + ("avx512",) * SYMDIV_HAS_AVX512


cdef class Variant:
    """Every kernel, compiled for one instruction set.

    `links` has the links of θ alone, and `shaped_links` those with a second parameter.
    """

    def __cinit__(self, str name):
        cdef const kernel_set *kernels = &symdiv_baseline
        if name not in available_variants():
            choices = ", ".join(available_variants())
            raise ValueError(f"unknown SIMD variant {name!r}; this processor runs {choices}")
        if name == "avx2":
            kernels = &symdiv_avx2
        elif name == "avx512":
            kernels = &symdiv_avx512
        self.name, self.columns, self.links, self.shaped_links = name, kernels.columns, {}, {}
        for facts in LINKS:
            home = self.links if len(facts.domains) == 1 else self.shaped_links
            home[facts.name] = bind(name, facts, kernels)
        self.copulas = {facts.name: bind(name, facts, kernels) for facts in COPULAS}
