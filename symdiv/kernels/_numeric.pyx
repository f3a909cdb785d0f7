"""Ufuncs for the divergences that take quadrature, which they keep in piecewise Chebyshev tables.

A table serves one shape and order. It has a panel for each power of two of z, which is fitted when
a value first falls in it, and halved for as long as the fit is not accurate. A panel depends on its
place alone, so a value does not depend on what was asked for before.
"""

import numpy as np

cimport cython
cimport numpy as cnp
from cpython.exc cimport PyErr_CheckSignals, PyErr_Occurred, PyErr_SetObject
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.float cimport DBL_MAX, DBL_MIN
from libc.math cimport INFINITY, NAN, copysign, fabs, isnan
from libc.stdint cimport uint64_t
from numpy cimport npy_intp

from symdiv.kernels._adaptive cimport Problem, integrand, integrand_set, integrate

from symdiv.kernels._loop import ORDER_RANGE

cnp.import_array()
cnp.import_ufunc()

cdef extern from "<fenv.h>":
    int FE_ALL_EXCEPT
    int feclearexcept(int)

cdef extern from "integrand.h":
    const integrand_set symdiv_integrands_baseline, symdiv_integrands_avx2
    const integrand_set symdiv_integrands_avx512

cdef enum:
    TERMS = 20
    DEEPEST = 20  # the halvings after which each value gets a quadrature of its own
    MOST_TABLES = 64
    BLOCK = 256
    SHORT_RUN = 64  # fewer equal shapes or orders than this, in an array, do not repay a table

cdef enum State:
    UNKNOWN, FITTED, HALVED, INFINITE, DIRECT

ctypedef struct Panel:
    State state
    Panel *halves
    double series[TERMS]

ctypedef union Bits:
    double value
    uint64_t pattern

cdef double lowest_order = ORDER_RANGE[0], highest_order = ORDER_RANGE[1]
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
            f"{problem.order}: the parameters are too extreme"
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


@cython.final
cdef class Table:
    cdef Problem problem
    cdef Panel *roots[4096]  # by the sign and exponent of z
    cdef double last_z, last_value  # the latest value that no panel served

    def __cinit__(self):
        self.last_z = NAN

    def __dealloc__(self):
        for i in range(4096):
            free_panels(self.roots[i], 1)

    cdef inline double at(self, double z) except -1:
        cdef Bits bits
        cdef int outward, depth = 0
        if not DBL_MIN <= fabs(z) <= DBL_MAX:
            return self.direct(z)
        bits.value = z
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
                outward = fabs(z) >= fabs(centre)
                panel, centre = panel.halves + outward, centre + (radius if outward else -radius)
            else:
                return INFINITY if panel.state == INFINITE else self.direct(z)
        return max(chebyshev(panel.series, (z - centre) / radius), 0.0)

    cdef double direct(self, double z) except -1:
        if z != self.last_z:
            self.last_value, self.last_z = insist(&self.problem, z), z
        return self.last_value

    cdef int fit(self, Panel *panel, double centre, double radius, int depth) except -1:
        cdef double[TERMS] values
        cdef double least = INFINITY, end = copysign(min(fabs(centre + radius), DBL_MAX), radius)
        cdef int poles = (known(&self.problem, centre - radius) == INFINITY) + (
            known(&self.problem, end) == INFINITY
        )

        if poles == 2:
            panel.state = INFINITE
            return 0
        if not poles:
            for j in range(<int>TERMS):
                values[j] = compute(&self.problem, centre + radius * nodes[j])
                least = min(least, values[j])
            for k in range(<int>TERMS):
                panel.series[k] = 0
                for j in range(<int>TERMS):
                    panel.series[k] += transform[k][j] * (values[j] - least)
            panel.series[0] += least
            # Halving does not reduce the rounding noise of the quadrature, so allow more of it.
            if fabs(panel.series[TERMS - 1]) + fabs(panel.series[TERMS - 2]) < (
                5e-14 * (1 + depth) * max(least, DBL_MIN)
            ):
                panel.state = FITTED
                return 0
        if depth < DEEPEST and panel.halves == NULL:
            panel.halves = new_panels(2)
        panel.state = HALVED if depth < DEEPEST else DIRECT
        return 0


@cython.final
cdef class Function:
    """What stands behind one ufunc. Its loop holds the GIL, which guards the tables."""

    cdef Problem problem
    cdef divergence_kernel kl  # the closed form at order 1, if there is one
    cdef bint takes_order
    cdef dict tables
    cdef bytes name
    cdef cnp.PyUFuncGenericFunction loops[1]
    cdef void *data[1]
    cdef char types[4]

    cdef Table table(self, const Problem *problem):
        cdef tuple key = (problem.shape, problem.order)
        cdef Table table = self.tables.pop(key, None)
        if table is None:
            table = Table.__new__(Table)
            table.problem = problem[0]
            if len(self.tables) >= MOST_TABLES:
                del self.tables[next(iter(self.tables))]  # the least recently used
        self.tables[key] = table
        return table

    cdef int run(self, const Problem *problem, double *values, npy_intp count, bint tabulate) except -1:
        """Replace values of the first parameter with their divergences."""
        cdef double[BLOCK] shapes, sizes
        cdef const double *inputs[2]
        cdef bint valid = lowest_order <= problem.order <= highest_order
        cdef Table table = None

        inputs[0], inputs[1] = values, shapes
        if self.kl != NULL and problem.order == 1:
            self.kl(inputs, 1, values, count)
            return 0
        for i in range(count):
            shapes[i] = problem.shape
        problem.pair.size(inputs, 1, sizes, count)
        inputs[0] = sizes
        for i in range(count):
            if not valid or isnan(values[i]) or isnan(problem.shape):
                sizes[i] = NAN
        if not problem.pair.count:
            problem.pair.known[problem.reverse](inputs, problem.order, values, count)
        elif tabulate and valid and not isnan(problem.shape):
            table = self.table(problem)
        for i in range(count):
            if isnan(sizes[i]):
                values[i] = NAN
            elif problem.pair.count:
                values[i] = insist(problem, sizes[i]) if table is None else table.at(sizes[i])
        return 0


cdef inline double *item(char **args, const npy_intp *steps, int argument, npy_intp i) noexcept:
    return <double *>(args[argument] + i * steps[argument])


cdef int split(Function function, char **args, npy_intp size, const npy_intp *steps) except -1:
    """Run the function on each stretch of equal shapes and orders."""
    cdef Problem problem = function.problem
    cdef int shaped = problem.pair.parameters - 1, output = 1 + shaped + function.takes_order
    cdef npy_intp i, count, start = 0
    cdef double[BLOCK] values
    cdef bint varies, costly = shaped or problem.pair.patches[0].enter[1] != NULL

    while start < size:
        problem.shape = item(args, steps, 1, start)[0] if shaped else 0
        problem.order = item(args, steps, 1 + shaped, start)[0] if function.takes_order else 1
        count, varies = min(size - start, <npy_intp>BLOCK), False
        for k in range(1, output):
            varies |= steps[k] != 0 and size > 1
            for i in range(1, count if steps[k] else 0):
                if item(args, steps, k, start + i)[0] != item(args, steps, k, start)[0]:
                    count = i
                    break
        for i in range(count):
            values[i] = item(args, steps, 0, start + i)[0]
        function.run(&problem, values, count, count >= SHORT_RUN or not (varies and costly))
        for i in range(count):
            item(args, steps, output, start + i)[0] = values[i]
        start += count
    return 0


cdef void loop(
    char **args, const npy_intp *sizes, const npy_intp *steps, void *data
) noexcept with gil:
    """NumPy raises an error that its loop leaves set, but first calls the loop on what remains."""
    cdef object failure = None
    if PyErr_Occurred() != NULL:
        return
    try:
        split(<Function>data, args, sizes[0], steps)
    except BaseException as error:
        failure = error
    feclearexcept(FE_ALL_EXCEPT)  # overflow and log(0) are routine in the quadrature
    if failure is not None:
        PyErr_SetObject(type(failure), failure)


_functions = {}  # by ufunc, which keeps pointers into its function


def is_tabulated(ufunc):
    """Return whether a ufunc is one of this module's."""
    return ufunc in _functions


cdef object make_tabulated(
    str variant, str prefix, bint takes_order, bint reverse, divergence_kernel kl, str name
):
    cdef Function function = Function.__new__(Function)
    cdef const integrand_set *tools = &symdiv_integrands_baseline
    if variant == "avx2":
        tools = &symdiv_integrands_avx2
    elif variant == "avx512":
        tools = &symdiv_integrands_avx512
    cdef const integrand *pair = tools.integrands
    while pair.name != NULL and pair.name.decode() != prefix:
        pair += 1
    if pair.name == NULL:
        raise ImportError(f"{prefix} has no integrand: regenerate and rebuild symdiv")

    function.problem = Problem(tools, pair, reverse, 0, 1)
    function.kl, function.takes_order, function.tables = kl, takes_order, {}
    function.name = name.encode()
    function.loops[0], function.data[0] = <cnp.PyUFuncGenericFunction>loop, <void *>function
    for k in range(4):
        function.types[k] = cnp.NPY_DOUBLE
    ufunc = cnp.PyUFunc_FromFuncAndData(
        function.loops, function.data, function.types, 1, pair.parameters + takes_order, 1,
        cnp.PyUFunc_None, function.name, NULL, 0,
    )
    _functions[ufunc] = function
    return ufunc
