"""Ufuncs for the divergences that take quadrature, with a table for each shape and order."""

cimport cython
cimport numpy as cnp
from cpython.exc cimport PyErr_CheckSignals, PyErr_Occurred, PyErr_SetObject
from libc.math cimport NAN, isnan
from numpy cimport npy_intp

from symdiv.kernels._adaptive cimport Problem, integrand, integrand_set
from symdiv.kernels._panels cimport Table, insist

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
    BLOCK = 256
    FEW = 32  # values with one shape and order, which do not repay a table
    KEPT_TABLES = 256
    WINDOW = FEW * KEPT_TABLES  # values that are looked at together

cdef double lowest_order = ORDER_RANGE[0], highest_order = ORDER_RANGE[1]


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
            if len(self.tables) >= KEPT_TABLES:
                del self.tables[next(iter(self.tables))]  # the least recently used
        self.tables[key] = table
        return table

    cdef int run(self, const Problem *problem, double *values, npy_intp count, bint tabulate) except -1:
        """Replace values of the first parameter with their divergences."""
        cdef double[BLOCK] shapes, sizes
        cdef const double *inputs[2]
        cdef bint valid = lowest_order <= problem.order <= highest_order
        cdef Table table = None

        PyErr_CheckSignals()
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


cdef npy_intp read_run(
    Function function, Problem *problem, char **args, const npy_intp *steps,
    npy_intp start, npy_intp end,
) noexcept:
    """Set the shape and order to those at `start`, and return where either of them changes."""
    cdef int shaped = problem.pair.parameters - 1, last = shaped + function.takes_order
    problem.shape = item(args, steps, 1, start)[0] if shaped else 0
    problem.order = item(args, steps, last, start)[0] if function.takes_order else 1
    if last and (steps[1] or steps[last]):
        for i in range(start + 1, end):
            for k in range(1, last + 1):
                if item(args, steps, k, i)[0] != item(args, steps, k, start)[0]:
                    return i
    return end


cdef int run_window(
    Function function, char **args, const npy_intp *steps, npy_intp first, npy_intp end
) except -1:
    """Run each stretch of equal shapes and orders, on a table if those are common enough."""
    cdef Problem problem = function.problem
    cdef int output = problem.pair.parameters + function.takes_order
    cdef npy_intp i, count, stop, start = first
    cdef double[BLOCK] values
    cdef dict uses = {}

    while start < end:
        stop = read_run(function, &problem, args, steps, start, end)
        key = problem.shape, problem.order
        uses[key], start = uses.get(key, 0) + stop - start, stop
    # In one dimension a panel is cheap, and a value then does not depend on the size of its array.
    cdef bint cheap = problem.pair.patches[0].enter[1] == NULL and len(uses) <= FEW
    start = first
    while start < end:
        stop = read_run(function, &problem, args, steps, start, end)
        tabulate = cheap or uses.get((problem.shape, problem.order), 0) > FEW
        while start < stop:
            count = min(stop - start, <npy_intp>BLOCK)
            for i in range(count):
                values[i] = item(args, steps, 0, start + i)[0]
            function.run(&problem, values, count, tabulate)
            for i in range(count):
                item(args, steps, output, start + i)[0] = values[i]
            start += count
    return 0


cdef void loop(
    char **args, const npy_intp *sizes, const npy_intp *steps, void *data
) noexcept with gil:
    """NumPy raises an error that its loop leaves set, but first calls the loop on what remains."""
    cdef object failure = None
    cdef npy_intp k, first, end, windows = (sizes[0] + WINDOW - 1) // WINDOW
    if PyErr_Occurred() != NULL:
        return
    try:
        for k in range(windows):
            first, end = sizes[0] * k // windows, sizes[0] * (k + 1) // windows
            run_window(<Function>data, args, steps, first, end)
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
