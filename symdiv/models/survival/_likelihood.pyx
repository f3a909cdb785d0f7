"""What Newton's method needs of a likelihood, and the workspace that all of them share."""

import numpy as np

cimport numpy as cnp
from libc.math cimport NAN
from libc.string cimport memset

from symdiv.kernels import ACTIVE
from symdiv.kernels._tables cimport Variant
from symdiv.models.survival._sample cimport BLOCK

cnp.import_array()


cdef class Likelihood:
    """A log-likelihood in the coefficients of `size` chosen `columns` of a sample.

    A subclass may have baseline parameters too. It eliminates them from the Newton system, so that
    `gradient` and `information` (a lower triangle) are those of the coefficients alone. An
    instance holds its own workspace, and serves one thread at a time.
    """

    def __init__(self, Sample sample):
        cdef Py_ssize_t p = sample.features
        self.sample, self.kernels, self.arrays = sample, (<Variant>ACTIVE).columns, []
        self.baseline_definite = True
        self.columns = <const double **>self.allocate(2 * p)
        self.block = self.columns + p
        self.coef = self.allocate(p * (p + 3))
        self.direction, self.gradient = self.coef + p, self.coef + 2 * p
        self.information = self.coef + 3 * p

    cdef double *allocate(self, Py_ssize_t count) except NULL:
        """Return uninitialised room for `count` doubles, which lives as long as the likelihood."""
        self.arrays.append(np.empty(count))
        return <double *>cnp.PyArray_DATA(self.arrays[len(self.arrays) - 1])

    cdef const double **rows_from(self, Py_ssize_t start) noexcept nogil:
        """Return the chosen columns from row `start` on."""
        for j in range(self.size):
            self.block[j] = self.columns[j] + start
        return self.block

    cdef void predict(self, double *eta) noexcept nogil:
        """Store every row's linear predictor."""
        self.kernels.combine(self.columns, self.coef, self.size, self.sample.rows, eta)

    cdef void add_rows(self, const double *slopes, const double *curvatures) noexcept nogil:
        """Add any Z' slopes to the gradient, and Z' diag(curvatures) Z to the information."""
        cdef Py_ssize_t start = 0, count
        while start < self.sample.rows:
            count = min(self.sample.rows - start, <Py_ssize_t>BLOCK)
            self.rows_from(start)
            if slopes != NULL:
                self.kernels.project(self.block, slopes + start, self.size, count, self.gradient)
            self.kernels.gram(self.block, curvatures + start, self.size, count, self.information)
            start += count

    def covariance(self, inverse_information):
        """Return the coefficients' covariance at the optimum that was just found."""
        return inverse_information

    cdef void restart(self) noexcept nogil:
        """Go to the optimum of the model without features."""
        memset(self.coef, 0, self.size * sizeof(double))

    cdef double evaluate(self) noexcept nogil:
        """Return the log-likelihood, and add its derivatives to `gradient` and `information`.

        A subclass with baseline parameters also sets their share of the Newton decrement, and
        whether their information is positive definite. If `use_outer_products` is set, it may
        replace the information with the sum of the rows' squared gradients, which always is.
        """
        return NAN

    cdef void complete_direction(self) noexcept nogil:
        """Given the coefficients' `direction`, solve for that of the baseline."""

    cdef void move(self, double step) noexcept nogil:
        """Move all parameters along the direction."""
        for j in range(self.size):
            self.coef[j] += step * self.direction[j]
