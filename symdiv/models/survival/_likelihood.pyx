"""What Newton's method needs of a likelihood, and the workspace that all of them share."""

import numpy as np

cimport numpy as cnp
from libc.math cimport INFINITY, NAN, log
from libc.string cimport memcpy, memset

from symdiv.kernels import ACTIVE
from symdiv.kernels._tables cimport Variant
from symdiv.models.survival._sample cimport BLOCK, listen

cnp.import_array()


cdef class Likelihood:
    """A log-likelihood in the coefficients of `size` chosen `columns` of a sample.

    `levels` holds the baseline h at each knot, and then +∞. Where those are parameters, a subclass
    eliminates them from the Newton system, so that `gradient` and `information` (a lower triangle)
    are those of the coefficients alone. It sets `concave` if there can be only one optimum,
    `kinked` if that may be a plateau, and `barred` if a barrier rules out warm starts. An instance
    holds its own workspace, and serves one thread at a time.
    """

    def __init__(self, Sample sample):
        cdef Py_ssize_t j, p = sample.features
        self.sample, self.kernels, self.arrays = sample, (<Variant>ACTIVE).columns, []
        self.size, self.knots = p, len(sample.knots.times)
        self.baseline_definite = self.baseline_settled = True
        if sample.weights is not None:
            self.weights = <double *>cnp.PyArray_DATA(sample.weights)
        if sample.offset is not None:
            self.offset = <double *>cnp.PyArray_DATA(sample.offset)
        self.columns = <const double **>self.allocate(2 * p)
        self.block = self.columns + p
        for j in range(p):
            self.columns[j] = sample.z + j * sample.rows
        self.coef = self.allocate(p * (p + 3) + self.knots + 1)
        self.direction, self.gradient = self.coef + p, self.coef + 2 * p
        self.information, self.levels = self.coef + 3 * p, self.coef + p * (p + 3)
        self.levels[0], self.levels[self.knots] = -INFINITY, INFINITY

    cdef double *allocate(self, Py_ssize_t count) except NULL:
        """Return uninitialised room for `count` doubles, which lives as long as the likelihood."""
        array = cnp.PyArray_EMPTY(1, <cnp.npy_intp *>&count, cnp.NPY_DOUBLE, 0)
        self.arrays.append(array)
        return <double *>cnp.PyArray_DATA(array)

    cdef const double **rows_from(self, Py_ssize_t start) noexcept nogil:
        """Return the chosen columns from row `start` on."""
        for j in range(self.size):
            self.block[j] = self.columns[j] + start
        return self.block

    cdef void predict(self, Py_ssize_t start, Py_ssize_t count, double *eta) noexcept nogil:
        """Store some rows' linear predictors."""
        self.kernels.combine(self.rows_from(start), self.coef, self.size, count, eta)
        if self.offset != NULL:
            for i in range(count):
                eta[i] += self.offset[start + i]

    cdef double measure(self) except? -1 nogil:
        """Clear the derivatives, and evaluate."""
        memset(self.gradient, 0, self.size * sizeof(double))
        memset(self.information, 0, self.size * self.size * sizeof(double))
        cdef double objective = self.evaluate()
        self.memo = IGNORE
        return objective

    def covariance(self, inverse_information):
        """Return the coefficients' covariance at the optimum that was just found."""
        return inverse_information

    cdef void restart(self) noexcept nogil:
        """Go to the model without features."""
        memset(self.coef, 0, self.size * sizeof(double))

    cdef double evaluate(self) except? -1 nogil:
        """Return the objective, and add its derivatives to `gradient` and `information`.

        A subclass with baseline parameters adds curvature to each row in proportion to `damping`.
        Here or in `reduce`, it sets their share of the Newton decrement, and whether their
        information is positive definite.
        """
        return NAN

    cdef double adapt(self) noexcept nogil:
        """Relax any barrier after a step, and return what that adds to the objective."""
        return 0

    cdef int reduce(self) except -1 nogil:
        """Eliminate the baseline, if `evaluate` has left that until the point was accepted."""
        return 0

    cdef double complete_direction(self) noexcept nogil:
        """Given the coefficients' `direction`, find the baseline's and return its longest step."""
        return 1

    cdef void move(self, double step) noexcept nogil:
        """Move all parameters along the direction."""
        for j in range(self.size):
            self.coef[j] += step * self.direction[j]

    cdef void finish(self) noexcept nogil:
        """Bring `levels` up to date, after the coefficients' `last_step`."""

    cdef double report(self, double objective) noexcept nogil:
        """Return the log-likelihood, in the data's own weights, given the last objective."""
        return objective * self.sample.weight_scale


cdef class PartialLikelihood(Likelihood):
    """A likelihood that compares each event with its risk set.

    As in R's ``coxph``, d tied events take d steps, each of their mean weight (`event_weights`).
    The rows that are first at risk at event time k are ``arrivals[arrived[k]:arrived[k + 1]]``.
    """

    def __init__(self, Sample sample):
        super().__init__(sample)
        cdef Py_ssize_t i, k
        cdef double total

        self.event_weights = self.allocate(sample.times)
        for k in range(sample.times):
            total = sample._deaths[k]
            if self.weights != NULL:
                total = 0
                for i in range(sample._first[k], sample._first[k] + sample._deaths[k]):
                    total += self.weights[i]
            self.event_weights[k] = total / sample._deaths[k]
        if sample.entries is not None:
            self.arrivals = sample.entries.argsort()
            self.arrived = np.append(0, np.bincount(sample.entries, None, sample.times).cumsum())

    def information_at(self, coef):
        """Return the negated Hessian."""
        self.place(coef)
        with nogil:
            self.measure()
        lower = np.empty((self.size, self.size))
        memcpy(cnp.PyArray_DATA(lower), self.information, lower.nbytes)
        return lower + np.tril(lower, -1).T

    def weight_slopes(self, coef):
        """Return the derivative of the log-likelihood in each row's weight."""
        raise NotImplementedError

    cdef place(self, const double[::1] coef):
        for j in range(self.size):
            self.coef[j] = coef[j]

    cdef int add_rows(self, const double *slopes, const double *curvatures) except -1 nogil:
        """Add any Z'W slopes to the gradient, and Z'W diag(curvatures) Z to the information."""
        cdef Py_ssize_t start = 0, count, p = self.size
        cdef double[BLOCK] room
        while start < self.sample.rows:
            count = min(self.sample.rows - start, <Py_ssize_t>BLOCK)
            self.rows_from(start)
            if slopes != NULL:
                values = weighted(slopes, self.weights, start, count, room)
                self.kernels.project(self.block, values, p, count, self.gradient)
            values = weighted(curvatures, self.weights, start, count, room)
            self.kernels.gram(self.block, values, p, count, self.information)
            listen(&self.work, count * (p * p + 50))
            start += count
        return 0

    cdef double report(self, double objective) noexcept nogil:
        if self.weights != NULL:
            scale = log(self.sample.weight_scale)  # of every risk set's total
            for k in range(self.sample.times):
                objective -= self.sample._deaths[k] * self.event_weights[k] * scale
        return Likelihood.report(self, objective)


cdef inline const double *weighted(
    const double *values, const double *weights, Py_ssize_t start, Py_ssize_t count, double *room
) noexcept nogil:
    """Return some of the values times their weights, if there are any."""
    if weights == NULL:
        return values + start
    for i in range(count):
        room[i] = values[start + i] * weights[start + i]
    return room
