"""Piecewise Chebyshev tables of the divergences that take quadrature.

A table serves one shape and order. It has a panel for each power of four of z, which is fitted when
a value first falls in it, and halved for as long as the fit is not accurate. Small z, which span
many such powers, first try a panel that reaches down to zero. A panel depends on its place alone, so
a value does not depend on what was asked for before.
"""

import numpy as np

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.float cimport DBL_MAX, DBL_MIN
from libc.math cimport INFINITY, NAN, copysign, fabs, isnan, sqrt
from libc.stdint cimport uint64_t

from symdiv.kernels._adaptive cimport integrate, negligible

from symdiv.kernels._adaptive import MAX_PANELS

cdef enum:
    DEEPEST = 20  # the halvings after which each value gets a quadrature of its own

ctypedef union Bits:
    double value
    uint64_t pattern

cdef double[TERMS] nodes
cdef double[TERMS][TERMS] transform
nodes = np.polynomial.chebyshev.chebpts1(TERMS)
transform = np.linalg.inv(np.polynomial.chebyshev.chebvander(nodes, TERMS - 1))


cdef double known(const Problem *problem, double z) noexcept:
    cdef const double *inputs[2]
    cdef double value
    inputs[0], inputs[1] = &z, &problem.shape
    problem.pair.known[problem.reverse](inputs, problem.order, &value, 1)
    return value


cdef double compute(const Problem *problem, double z) except? -1:
    cdef double value = known(problem, z)
    PyErr_CheckSignals()
    return integrate(problem, z) if isnan(value) else value


cdef double insist(const Problem *problem, double z) except -1:
    cdef double value = compute(problem, z)
    if not value >= 0:
        raise ArithmeticError(
            f"quadrature did not settle for {problem.pair.name.decode()} at order "
            f"{problem.order}: the parameters are too extreme for its {MAX_PANELS[0]} panels"
        )
    return value


cdef Panel *new_panels(size_t count) except NULL:
    cdef Panel *panels = <Panel *>PyMem_Calloc(count, sizeof(Panel))
    if panels == NULL:
        raise MemoryError
    return panels


cdef void free_panels(Panel *panels, int count) noexcept:
    for i in range(count if panels != NULL else 0):
        free_panels(panels[i].halves, 2)
    PyMem_Free(panels)


cdef inline double chebyshev(const double *series, double x) noexcept:
    cdef double last = 0, before = 0
    for k in range(TERMS - 1, 0, -1):
        last, before = (series[k] - before) + 2 * x * last, last
    return (series[0] - before) + x * last


cdef inline double size_at(double x, bint base) noexcept:
    return x if base else copysign(min(x * x, DBL_MAX), x)


cdef bint interpolate(const double *values, double *series, double tolerance) noexcept:
    """Find the Chebyshev series through values at the nodes, and say whether it has converged."""
    cdef double least = INFINITY
    for j in range(<int>TERMS):
        least = min(least, values[j])
    for k in range(<int>TERMS):
        series[k] = 0
        for j in range(<int>TERMS):
            series[k] += transform[k][j] * (values[j] - least)
    series[0] += least
    return fabs(series[TERMS - 1]) + fabs(series[TERMS - 2]) < tolerance * least + 10 * negligible()


@cython.final
cdef class Table:
    def __cinit__(self):
        self.last_z = NAN

    def __dealloc__(self):
        for i in range(4096):
            free_panels(self.roots[i], 1)

    cdef double at(self, double z) except -1:
        cdef Panel *panel = &self.bases[z < 0][0]
        cdef double radius = copysign(0.125, z), unit = z if self.problem.pair.vanishes else 1
        if not DBL_MIN <= fabs(z) <= DBL_MAX:
            return self.direct(z)
        for _ in range(<int>BASES):
            if fabs(z) >= 2 * fabs(radius):
                break
            if panel.state == UNKNOWN:
                self.fit(panel, radius, radius, 0)
            if panel.state == FITTED:
                return chebyshev(panel.series, z / radius - 1) * unit * unit
            panel, radius = panel + 1, radius / 8
        return self.by_root(z)

    cdef double by_root(self, double z) except -1:
        cdef Bits bits
        cdef int outward, depth = 0
        cdef double x = copysign(sqrt(fabs(z)), z)
        bits.value = x
        cdef Panel **root = self.roots + (bits.pattern >> 52)
        if root[0] == NULL:
            root[0] = new_panels(1)
        bits.pattern &= <uint64_t>0xFFF << 52
        cdef Panel *panel = root[0]
        cdef double radius = bits.value / 2, centre = 3 * radius
        while panel.state != FITTED:
            if panel.state == UNKNOWN:
                self.fit(panel, centre, radius, depth)
            elif panel.state == HALVED:
                radius, depth = radius / 2, depth + 1
                outward = fabs(x) >= fabs(centre)
                panel, centre = panel.halves + outward, centre + (radius if outward else -radius)
            else:
                return self.direct(z)
        return max(chebyshev(panel.series, (x - centre) / radius), 0.0)

    cdef double direct(self, double z) except -1:
        if z != self.last_z:
            self.last_value, self.last_z = insist(&self.problem, z), z
        return self.last_value

    cdef int fit(self, Panel *panel, double centre, double radius, int depth) except -1:
        """Fit the divergence, or on a panel from zero its ratio to z², if it vanishes there."""
        cdef double[TERMS] values
        cdef double z
        cdef bint base = centre == radius
        cdef int poles = 0, failures = 0

        for side in range(-1, 2, 2):
            poles += known(&self.problem, size_at(centre + side * radius, base)) == INFINITY
        if not poles:
            for j in range(<int>TERMS):
                z = size_at(centre + radius * nodes[j], base)
                values[j] = compute(&self.problem, z)
                values[j] /= z * z if base and self.problem.pair.vanishes else 1
                failures += not values[j] < INFINITY
            # Halving does not reduce the rounding noise of the quadrature, so allow more of it.
            if not failures and interpolate(values, panel.series, 5e-14 * (1 + depth)):
                panel.state = FITTED
                return 0
        if base or poles == 2 or failures == TERMS or depth == DEEPEST:
            panel.state = DIRECT
        else:
            panel.halves, panel.state = new_panels(2), HALVED
        return 0
