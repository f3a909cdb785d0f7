"""Maximise a smooth function within bounds, by a safeguarded Newton method.

Where the function is not concave, a ridge makes the information positive definite. A parameter on
a bound stays there while the step points outwards. Parameters should be scaled to be of order 1.
"""

from collections import namedtuple

import numpy as np

cimport numpy as cnp
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY, NAN, fabs, isfinite, sin, sqrt
from libc.string cimport memcpy, memset
from scipy.linalg.cython_lapack cimport dpotrf, dpotrs

from symdiv.models.parallel import stop_if_abandoned

cnp.import_array()

Optimum = namedtuple("Optimum", "status x value information iterations")
cdef tuple statuses = tuple(Status)

cdef enum:
    HALVINGS = 40
    PATIENCE = 8  # steps that gain nothing measurable, after which the function counts as flat

# Ridges and pivots are shares of the information's diagonal.
cdef double least_ridge = 1e-13, least_pivot = 1e-11, saddle_ridge = 1e-4
cdef double longest_step = 4


cdef class Objective:
    """A function of `size` parameters."""

    cdef double evaluate(self, const double *x, double *gradient, double *information) noexcept nogil:
        """Return the value at `x`, or anything that is not finite outside the domain.

        Add the gradient, and the lower triangle of the negated Hessian by rows, to the zeros given.
        """
        return NAN

    cdef bint must_stop(self, double work) noexcept nogil:
        """Count some arithmetic operations, and return whether Ctrl-C has been pressed."""
        self.unheard += work
        if self.unheard > 1e8:
            self.unheard = 0
            with gil:
                try:
                    PyErr_CheckSignals()
                    stop_if_abandoned()  # only the main thread hears signals
                except BaseException as error:
                    self.raised = error
        return self.raised is not None

    cdef int raise_if_stopped(self) except -1 nogil:
        if self.raised is not None:
            with gil:
                raise self.raised
        return 0


cdef class Callback(Objective):
    """A Python function that returns the value, the gradient and the information."""

    cdef object function

    def __init__(self, function, Py_ssize_t size):
        self.function, self.size = function, size

    cdef double evaluate(self, const double *x, double *gradient, double *information) noexcept nogil:
        with gil:
            try:
                value, slopes, curvatures = self.function(copy_of(x, self.size))
                fill(gradient, slopes, self.size)
                fill(information, curvatures, self.size * self.size)
                return value
            except BaseException as error:
                self.raised = error
                return NAN


cdef class Optimiser:
    """The workspace for any number of searches on one objective, by one thread at a time."""

    def __init__(self, Objective objective not None, lower=None, upper=None, int iterations=200):
        cdef Py_ssize_t j, p = objective.size
        self.objective, self.size, self.limit = objective, p, iterations
        self.workspace = np.empty(6 * p + 2 * p * p)
        self.lower = <double *>cnp.PyArray_DATA(self.workspace)
        self.upper, self.scales = self.lower + p, self.lower + 2 * p
        self.direction, self.trial = self.lower + 3 * p, self.lower + 4 * p
        self.gradient, self.information = self.lower + 5 * p, self.lower + 6 * p
        self.factor = self.information + p * p
        for j in range(p):
            self.lower[j], self.upper[j] = -INFINITY, INFINITY
        if lower is not None:
            fill(self.lower, lower, p)
        if upper is not None:
            fill(self.upper, upper, p)

    cdef int run(self, double *x) except -1 nogil:
        """Move `x` to a maximum, and return a Status. The GIL is not needed."""
        cdef int quiet = 0
        cdef double decrement, noise

        for j in range(self.size):
            x[j] = min(max(x[j], self.lower[j]), self.upper[j])
        self.value, self.ridge, self.iterations = self.evaluate(x), 0, 0
        while self.iterations < self.limit and isfinite(self.value):
            self.iterations += 1
            decrement = self.find_direction(x)
            noise = 1e-10 + 1e-14 * fabs(self.value)
            quiet = quiet + 1 if decrement < noise else 0
            if quiet and self.ridge == 0 and self.is_settled(x):
                self.value += self.move(x, 1) / 2
                memcpy(x, self.trial, self.size * sizeof(double))
                return Status.CONVERGED
            if quiet > PATIENCE:
                if self.ridge < saddle_ridge:
                    return Status.FLAT
                self.find_escape()
                if not self.search(x, -noise):
                    return Status.FLAT
                quiet = 0
            elif not self.search(x, noise):
                return Status.FLAT if decrement < 1000 * noise else Status.STALLED
        return Status.STALLED

    cdef double evaluate(self, const double *x) except? -1 nogil:
        """Return the value, or NaN unless it and its derivatives are finite."""
        cdef Py_ssize_t j, p = self.size
        memset(self.gradient, 0, (p + p * p) * sizeof(double))
        cdef double value = self.objective.evaluate(x, self.gradient, self.information)
        self.objective.must_stop(1000.0 + <double>p * p * p)  # for the step that follows
        self.objective.raise_if_stopped()
        for j in range(p):
            if not isfinite(self.gradient[j] + self.information[j * p + j]):
                return NAN
        return value if isfinite(value) else NAN

    cdef double find_direction(self, const double *x) noexcept nogil:
        """Set the Newton step, and return its product with the gradient: twice the gain in sight.

        `scales` give the information a unit diagonal, and are zero for parameters that stay put.
        """
        cdef Py_ssize_t j, p = self.size
        cdef double curvature, decrement = 0
        cdef bint blocked = True

        for j in range(p):
            # Without curvature, the slope sets the scale, so that the step stays bounded.
            curvature = max(fabs(self.information[j * p + j]), 1e-3 * fabs(self.gradient[j]))
            self.scales[j] = 1 / sqrt(max(curvature, 1e-200))
            if is_blocked(x[j], self.gradient[j], self.lower[j], self.upper[j]):
                self.scales[j] = 0
        while blocked:
            if self.factorise(0):
                self.ridge = 0
            else:
                self.ridge = max(self.ridge / 16, least_ridge)
                while not self.factorise(self.ridge):
                    self.ridge *= 1000 if self.ridge < 1e-6 else 3
                    if self.ridge > 1e200:
                        return NAN
                self.ridge *= 1.5  # or else it may be barely definite
                self.factorise(self.ridge)
            for j in range(p):
                self.direction[j] = self.gradient[j] * self.scales[j]
            self.solve()
            blocked = False
            for j in range(p):
                self.direction[j] *= self.scales[j]
                if self.scales[j] and is_blocked(
                    x[j], self.direction[j], self.lower[j], self.upper[j]
                ):
                    self.scales[j], blocked = 0, True
        for j in range(p):
            decrement += self.gradient[j] * self.direction[j]
        return decrement

    cdef bint factorise(self, double ridge) noexcept nogil:
        """Factor the scaled information plus a ridge, and return whether that is definite."""
        cdef Py_ssize_t j, k
        cdef int p = self.size, failed = 0
        for j in range(p):
            for k in range(j + 1):
                self.factor[j * p + k] = self.information[j * p + k] * self.scales[j] * self.scales[k]
            self.factor[j * p + j] += ridge if self.scales[j] else 1
        if p:
            dpotrf("U", &p, self.factor, &p, &failed)  # our lower triangle is LAPACK's upper
        return not failed

    cdef void solve(self) noexcept nogil:
        cdef int p = self.size, one = 1, failed
        if p:
            dpotrs("U", &p, &one, self.factor, &p, self.direction, &p, &failed)

    cdef void find_escape(self) noexcept nogil:
        """At a saddle, set a direction in which the function curves up, by inverse iteration."""
        cdef Py_ssize_t j, p = self.size
        cdef double largest, slope = 0
        for j in range(p):
            self.direction[j] = sin(j + 1.0)  # any start without a symmetry will do
        for _ in range(30):
            self.solve()
            largest = 0
            for j in range(p):
                largest = max(largest, fabs(self.direction[j]))
            for j in range(p):
                self.direction[j] /= largest
        for j in range(p):
            self.direction[j] *= self.scales[j]
            slope += self.direction[j] * self.gradient[j]
        if slope < 0:
            for j in range(p):
                self.direction[j] *= -1

    cdef bint is_settled(self, const double *x) noexcept nogil:
        """On the way to infinity the gain vanishes but the step does not, until rounding hides it."""
        cdef Py_ssize_t j, p = self.size
        for j in range(p):
            if fabs(self.direction[j]) > 1e-6 * (1 + fabs(x[j])):
                return False
            if self.factor[j * p + j] * self.factor[j * p + j] < least_pivot:
                return False
        return True

    cdef double move(self, const double *x, double step) noexcept nogil:
        """Set the trial point within the bounds, and return the gain that the gradient predicts."""
        cdef double gain = 0
        for j in range(self.size):
            self.trial[j] = min(max(x[j] + step * self.direction[j], self.lower[j]), self.upper[j])
            gain += self.gradient[j] * (self.trial[j] - x[j])
        return gain

    cdef int search(self, double *x, double slack) except -1 nogil:
        """Halve the step until the value falls by less than `slack`, and return whether it did."""
        cdef double value, step = 1
        for j in range(self.size):
            if self.direction[j]:
                step = min(step, (longest_step + fabs(x[j])) / fabs(self.direction[j]))
        for _ in range(HALVINGS):
            self.move(x, step)
            value = self.evaluate(self.trial)
            if value > self.value - slack:
                self.value = value
                memcpy(x, self.trial, self.size * sizeof(double))
                return True
            step /= 2
        self.evaluate(x)
        return False


cdef inline bint is_blocked(double x, double push, double lower, double upper) noexcept nogil:
    return (x <= lower and push < 0) or (x >= upper and push > 0) or lower == upper


cdef object copy_of(const double *values, cnp.npy_intp size):
    array = cnp.PyArray_EMPTY(1, &size, cnp.NPY_DOUBLE, 0)
    memcpy(cnp.PyArray_DATA(array), values, size * sizeof(double))
    return array


cdef int fill(double *target, values, Py_ssize_t size) except -1:
    cdef cnp.ndarray array = cnp.PyArray_FROM_OTF(values, cnp.NPY_DOUBLE, cnp.NPY_ARRAY_IN_ARRAY)
    if cnp.PyArray_SIZE(array) != size:
        raise ValueError(f"expected {size} numbers, not {cnp.PyArray_SIZE(array)}")
    memcpy(target, cnp.PyArray_DATA(array), size * sizeof(double))
    return 0


def maximise(objective, start, lower=None, upper=None, int iterations=200):
    """Search from `start`, and return an Optimum.

    `objective` is an Objective, which is maximised without the GIL, or a function that returns the
    value, the gradient and the negated Hessian.
    """
    if not isinstance(objective, Objective):
        objective = Callback(objective, len(start))
    cdef Optimiser optimiser = Optimiser(objective, lower, upper, iterations)
    cdef Py_ssize_t j, k, p = optimiser.size
    cdef int status
    x = np.empty(p)
    cdef double *point = <double *>cnp.PyArray_DATA(x)

    fill(point, start, p)
    with nogil:
        status = optimiser.run(point)
    for j in range(p):
        for k in range(j):
            optimiser.information[k * p + j] = optimiser.information[j * p + k]
    information = copy_of(optimiser.information, p * p).reshape(p, p)
    return Optimum(statuses[status], x, optimiser.value, information, optimiser.iterations)
