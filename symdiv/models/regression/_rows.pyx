"""Sum a row likelihood and its derivatives over a design, a block of rows at a time."""

import numpy as np

cimport numpy as cnp
from libc.float cimport DBL_EPSILON
from libc.math cimport fabs
from libc.string cimport memcpy

from symdiv.kernels import ACTIVE
from symdiv.kernels._abi cimport column_kernels
from symdiv.kernels._tables cimport Variant
from symdiv.models._likelihoods cimport MAX_PREDICTORS, MAX_TERMS, RowLikelihood
from symdiv.models._optimiser cimport Objective, Optimiser

cnp.import_array()

cdef enum:
    BLOCK = 256  # rows, whose terms and features then fit in the cache
    TABLE = 1024  # the counts below which rows without features are tabulated
    LONG_FIT = 100_000  # the entries of a design past which a fit listens for Ctrl-C

cdef column_kernels kernels = (<Variant>ACTIVE).columns
cdef double ones[BLOCK]
for _row in range(BLOCK):
    ones[_row] = 1


cdef class Rows(Objective):
    """The log-likelihood of independent rows, less its constant, in the coefficients of `parts`.

    `trials` and `weights` are None where they are all 1. If `pooled`, rows differ only in their
    counts, and equal ones are taken together.
    """

    cdef RowLikelihood likelihood
    cdef list arrays
    cdef Py_ssize_t rows
    cdef const double *y
    cdef const double *trials
    cdef const double *weights
    cdef const double *offsets[<int>MAX_PREDICTORS]
    cdef Py_ssize_t first[<int>MAX_PREDICTORS + 1]  # each part's first coefficient
    cdef const double **columns  # NULL for an intercept
    cdef const double **block
    cdef const double *inputs[<int>MAX_PREDICTORS + 2]
    cdef double *terms[<int>MAX_TERMS]
    cdef double *predictors
    cdef double *product

    def __init__(self, RowLikelihood likelihood not None, y, trials, weights, parts, bint pooled):
        cdef Py_ssize_t j, k, width
        cdef const double *features
        if len(parts) != likelihood.predictors:
            raise ValueError(f"{likelihood.name} takes {likelihood.predictors} parts")
        self.likelihood, self.arrays, self.rows = likelihood, [], len(y)
        self.y, self.trials = self.hold(y, self.rows), self.hold(trials, self.rows)
        self.weights = self.hold(weights, self.rows)
        for k in range(likelihood.predictors):
            self.size = self.first[k + 1] = self.first[k] + len(parts[k].names)
        self.columns = <const double **>self.allocate(2 * self.size)
        self.block = self.columns + self.size
        for k, part in enumerate(parts):
            self.offsets[k], width = self.hold(part.offset, self.rows), len(part.scales)
            features = self.hold(part.columns, width * self.rows)
            for j in range(self.first[k], self.first[k + 1] - width):
                self.columns[j] = NULL
            for j in range(width):
                self.columns[self.first[k + 1] - width + j] = features + j * self.rows

        self.product = self.allocate((1 + MAX_PREDICTORS + MAX_TERMS) * BLOCK + 8)
        self.product += (64 - <size_t>self.product % 64) % 64 // 8
        self.predictors = self.product + BLOCK
        for k in range(MAX_TERMS):
            self.terms[k] = self.predictors + (MAX_PREDICTORS + k) * BLOCK
        for k in range(likelihood.predictors):
            self.inputs[1 + k] = self.predictors + k * BLOCK
        if pooled:
            self.tabulate()
        self.slow = self.rows * self.size > LONG_FIT

    cdef const double *hold(self, values, Py_ssize_t size) except? NULL:
        if values is None:
            return NULL
        cdef cnp.ndarray array = cnp.PyArray_FROM_OTF(values, cnp.NPY_DOUBLE, cnp.NPY_ARRAY_IN_ARRAY)
        if cnp.PyArray_SIZE(array) != size:
            raise ValueError(f"expected {size} numbers, not {cnp.PyArray_SIZE(array)}")
        self.arrays.append(array)
        return <double *>cnp.PyArray_DATA(array)

    cdef double *allocate(self, cnp.npy_intp count) except NULL:
        array = cnp.PyArray_EMPTY(1, &count, cnp.NPY_DOUBLE, 0)
        self.arrays.append(array)
        return <double *>cnp.PyArray_DATA(array)

    cdef tabulate(self):
        cdef Py_ssize_t i, count = 0, top = 0
        cdef double *totals = self.allocate(2 * TABLE)
        cdef double *values = totals + TABLE
        for i in range(self.rows):
            if not 0 <= self.y[i] < TABLE:
                return
            while top <= self.y[i]:
                totals[top] = 0
                top += 1
            totals[<Py_ssize_t>self.y[i]] += self.weights[i] if self.weights else 1
        for i in range(top):
            if totals[i]:
                values[count], totals[count] = i, totals[i]
                count += 1
        self.y, self.weights, self.rows = values, totals, count

    def constant(self):
        """Return what the log-likelihood has beyond the objective."""
        cdef Py_ssize_t count, start = 0
        cdef double total = 0
        with nogil:
            while start < self.rows:
                count = self.select(start)
                self.likelihood.constant(self.inputs, self.terms, count)
                self.weigh(start, count, 1)
                total += sum_of(self.terms[0], count)
                start += count
        return total

    def fit_each(self, const double[:, ::1] weights, const double[::1] start, lower, upper):
        """Maximise under each row of `weights`. Return the coefficients and the statuses."""
        if weights.shape[1] != self.rows or start.shape[0] != self.size:
            raise ValueError(f"expected {self.rows} weights a fit and {self.size} coefficients")
        cdef Optimiser optimiser = Optimiser(self, lower, upper)
        cdef double[:, ::1] found = np.empty((weights.shape[0], self.size))
        cdef cnp.int8_t[::1] statuses = np.empty(weights.shape[0], np.int8)
        cdef const double *own = self.weights
        try:
            with nogil:
                for k in range(weights.shape[0]):
                    self.weights = &weights[k, 0]
                    memcpy(&found[k, 0], &start[0], self.size * sizeof(double))
                    statuses[k] = <cnp.int8_t>optimiser.run(&found[k, 0])
        finally:
            self.weights = own
        return found.base, statuses.base

    cdef double evaluate(self, const double *x, double *gradient, double *information) noexcept nogil:
        cdef Py_ssize_t a, b, count, start = 0, parts = self.likelihood.predictors
        cdef double value = 0, lost = 0, term, total

        while start < self.rows:
            count = self.select(start)
            for a in range(parts):
                self.predict(a, x, start, count)
            self.likelihood.terms(self.inputs, self.terms, count)
            self.weigh(start, count, (parts + 1) * (parts + 2) // 2)
            # Kahan's sum, since the line search compares values that differ in the last digits.
            term = sum_of(self.terms[0], count) - lost
            total = value + term
            value, lost = total, (total - value) - term
            for a in range(parts):
                self.project(a, self.terms[1 + a], self.first[a + 1], count, gradient)
                for b in range(a + 1):
                    self.cross(a, b, self.terms[1 + parts + a * (a + 1) // 2 + b], count, information)
            start += count
        return value

    cdef Py_ssize_t select(self, Py_ssize_t start) noexcept nogil:
        """Point at the block of rows from `start`, and return their number."""
        self.inputs[0] = self.y + start
        self.inputs[1 + self.likelihood.predictors] = self.trials + start if self.trials else ones
        for j in range(self.size):
            self.block[j] = self.columns[j] + start if self.columns[j] else ones
        return min(self.rows - start, <Py_ssize_t>BLOCK)

    cdef void predict(
        self, Py_ssize_t a, const double *x, Py_ssize_t start, Py_ssize_t count
    ) noexcept nogil:
        cdef Py_ssize_t first = self.first[a]
        cdef double *predictor = self.predictors + a * BLOCK
        kernels.combine(self.block + first, x + first, self.first[a + 1] - first, count, predictor)
        if self.offsets[a]:
            for i in range(count):
                predictor[i] += self.offsets[a][start + i]

    cdef void weigh(self, Py_ssize_t start, Py_ssize_t count, Py_ssize_t terms) noexcept nogil:
        """Multiply the terms by the weights. A row of weight zero may have overflowed."""
        cdef const double *weights = self.weights + start
        cdef double *term
        for k in range(terms if self.weights else 0):
            term = self.terms[k]
            for i in range(count):
                term[i] = term[i] * weights[i] if weights[i] != 0 else 0

    cdef void project(
        self, Py_ssize_t a, const double *values, Py_ssize_t stop, Py_ssize_t count, double *out
    ) noexcept nogil:
        """Add the products of `values` with the columns of part `a` that come before `stop`."""
        cdef Py_ssize_t first = self.first[a]
        kernels.project(self.block + first, values, stop - first, count, out + first)

    cdef void cross(
        self, Py_ssize_t a, Py_ssize_t b, const double *curve, Py_ssize_t count, double *out
    ) noexcept nogil:
        """Add the information's block for two parts, as far as it is in the lower triangle."""
        cdef const double *column
        for j in range(self.first[a], self.first[a + 1]):
            column = curve
            if self.columns[j]:
                multiply(self.block[j], curve, count, self.product)
                column = self.product
            self.project(b, column, min(j + 1, self.first[b + 1]), count, out + j * self.size)


cdef inline void multiply(
    const double *a, const double *b, Py_ssize_t count, double *out
) noexcept nogil:
    for i in range(count):
        out[i] = a[i] * b[i]


cdef inline double sum_of(const double *values, Py_ssize_t count) noexcept nogil:
    cdef double total = 0
    cdef const double *column = ones
    kernels.project(&column, values, 1, count, &total)
    return total


def standardise(const double[:, :] X, bint centred):
    """Return finite features one to a row and within [-1, 1], with their centres and scales."""
    cdef Py_ssize_t i, j, start = 0, n = X.shape[0], p = X.shape[1]
    cdef double[:, ::1] columns = np.empty((p, n))
    cdef double[::1] centres = np.zeros(p), scales = np.ones(p)
    cdef double a, b, c, centre, spread

    with nogil:
        for j in range(p if centred else 0):
            # A median, since one gross outlier would drag the mean far from every other value.
            a, b, c = X[n // 4, j], X[n // 2, j], X[3 * n // 4, j]
            centres[j] = max(min(a, b), min(max(a, b), c))
        while start < n:
            for j in range(p):
                centre = centres[j]
                for i in range(start, min(n, start + BLOCK)):
                    columns[j, i] = X[i, j] - centre
            start += BLOCK
        for j in range(p):
            spread = largest(&columns[j, 0], n)
            a = 0  # values that differ only by rounding are a constant
            if spread > 8 * DBL_EPSILON * fabs(centres[j]):
                scales[j], a = spread, 1 / spread
            for i in range(n):
                columns[j, i] *= a
    return columns.base, centres.base, scales.base


cdef inline double largest(const double *values, Py_ssize_t count) noexcept nogil:
    cdef double[4] tops = [0, 0, 0, 0]  # four chains, which the processor overlaps
    for i in range(count):
        tops[i & 3] = max(tops[i & 3], fabs(values[i]))
    return max(tops[0], tops[1], tops[2], tops[3])
