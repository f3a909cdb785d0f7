"""Sum a row likelihood and its derivatives over a design, a block of rows at a time."""

import numpy as np

cimport numpy as cnp
from libc.math cimport NAN
from libc.string cimport memcpy
from scipy.linalg.cython_blas cimport dgemm

from symdiv.kernels import ACTIVE
from symdiv.kernels._abi cimport column_kernels
from symdiv.kernels._tables cimport Variant
from symdiv.models._likelihoods cimport MAX_PREDICTORS, MAX_TERMS, RowLikelihood
from symdiv.models._optimiser cimport Objective, Optimiser

cnp.import_array()

cdef enum:
    BLOCK = 256  # rows, whose terms and features then fit in the cache
    TABLE = 1024  # the counts below which rows are pooled
    WIDE = 56  # the features from which BLAS forms a part's information, a PANEL of them at a time
    PANEL = 48

cdef column_kernels kernels = (<Variant>ACTIVE).columns
cdef double ones[BLOCK]
for _row in range(BLOCK):
    ones[_row] = 1


cdef class Rows(Objective):
    """The log-likelihood of independent rows, less its constant, in the coefficients of `parts`.

    `trials` and `weights` are None where they are all 1. If the outcomes are `counts` without
    trials, equal ones are taken together wherever nothing else tells their rows apart.
    """

    cdef RowLikelihood likelihood
    cdef list arrays
    cdef Py_ssize_t rows, all_rows  # after pooling, and before
    cdef const double *y
    cdef const double *all_y
    cdef const double *trials
    cdef const double *weights
    cdef const double *all_weights
    cdef const double *offsets[<int>MAX_PREDICTORS]
    cdef Py_ssize_t first[<int>MAX_PREDICTORS + 1]  # each part's first coefficient
    cdef const double **columns  # NULL for an intercept
    cdef const double **block
    cdef const double *inputs[<int>MAX_PREDICTORS + 2]
    cdef double *terms[<int>MAX_TERMS]
    cdef double *predictors
    cdef double *product
    cdef double *table  # NULL unless the outcomes are counts
    cdef bint uniform

    def __init__(self, RowLikelihood likelihood not None, y, trials, weights, parts, bint counts):
        cdef Py_ssize_t j, k, width
        cdef const double *features
        if len(parts) != likelihood.predictors:
            raise ValueError(f"{likelihood.name} takes {likelihood.predictors} parts")
        self.likelihood, self.arrays, self.rows = likelihood, [], len(y)
        self.y, self.trials = self.hold(y, self.rows), self.hold(trials, self.rows)
        self.weights = self.hold(weights, self.rows)
        self.all_y, self.all_rows = self.y, self.rows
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

        width = PANEL if self.size > WIDE else 1
        self.predictors = self.allocate((MAX_PREDICTORS + MAX_TERMS + width) * BLOCK + 8)
        self.predictors += (64 - <size_t>self.predictors % 64) % 64 // 8
        self.product = self.predictors + (MAX_PREDICTORS + MAX_TERMS) * BLOCK
        for k in range(MAX_TERMS):
            self.terms[k] = self.predictors + (MAX_PREDICTORS + k) * BLOCK
        for k in range(likelihood.predictors):
            self.inputs[1 + k] = self.predictors + k * BLOCK
        self.uniform = all([part.uniform for part in parts])
        if counts:
            self.table = self.allocate(2 * TABLE)
        self.weigh_rows(self.weights, self.uniform)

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

    cdef void weigh_rows(self, const double *weights, bint pooled) noexcept nogil:
        """Give the rows these weights. They are `pooled` only if their counts are small."""
        cdef Py_ssize_t i, count = 0, top = 0
        cdef const double *y = self.all_y
        cdef double *totals = self.table
        self.y, self.weights, self.rows = y, weights, self.all_rows
        self.all_weights = weights
        if not (pooled and totals):
            return
        for i in range(self.rows):
            if not 0 <= y[i] < TABLE:
                return
            while top <= y[i]:
                totals[top] = 0
                top += 1
            totals[<Py_ssize_t>y[i]] += weights[i] if weights else 1
        for i in range(top):
            if totals[i]:
                totals[TABLE + count], totals[count] = i, totals[i]
                count += 1
        self.y, self.weights, self.rows = totals + TABLE, totals, count

    def constant(self):
        """Return what the log-likelihood has beyond the objective."""
        cdef Py_ssize_t count, start = 0
        cdef double total = 0
        with nogil:
            self.weigh_rows(self.all_weights, True)
            while start < self.rows:
                count = self.select(start)
                self.likelihood.constant(self.inputs, self.terms, count)
                self.weigh(start, count, 1)
                total += sum_of(self.terms[0], count)
                start += count
            self.weigh_rows(self.all_weights, self.uniform)
        return total

    def fit_each(self, const double[:, ::1] weights, const double[::1] start, lower, upper):
        """Maximise under each row of `weights`. Return the coefficients and the statuses."""
        if weights.shape[1] != self.all_rows or start.shape[0] != self.size:
            raise ValueError(f"expected {self.all_rows} weights a fit and {self.size} coefficients")
        cdef Optimiser optimiser = Optimiser(self, lower, upper)
        cdef double[:, ::1] found = np.empty((weights.shape[0], self.size))
        cdef cnp.int8_t[::1] statuses = np.empty(weights.shape[0], np.int8)
        cdef const double *own = self.all_weights
        try:
            with nogil:
                for k in range(weights.shape[0]):
                    self.weigh_rows(&weights[k, 0], self.uniform)
                    memcpy(&found[k, 0], &start[0], self.size * sizeof(double))
                    statuses[k] = <cnp.int8_t>optimiser.run(&found[k, 0])
        finally:
            self.weigh_rows(own, self.uniform)
        return found.base, statuses.base

    cdef double evaluate(self, const double *x, double *gradient, double *information) noexcept nogil:
        cdef Py_ssize_t a, b, count, start = 0, parts = self.likelihood.predictors
        cdef double value = 0, lost = 0, term, total

        while start < self.rows:
            count = self.select(start)
            if self.must_stop(count * (100.0 + self.size * self.size)):
                return NAN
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
        cdef Py_ssize_t j, stop = self.first[b + 1]
        if min(self.first[a + 1] - self.first[a], stop - self.first[b]) > WIDE:
            self.cross_features(a, b, curve, count, out)
            stop = self.first[b] + (self.columns[self.first[b]] == NULL)  # the intercept is left
        for j in range(self.first[a], self.first[a + 1]):
            if self.columns[j]:
                multiply(self.block[j], curve, count, self.product)
                self.project(b, self.product, min(j + 1, stop), count, out + j * self.size)
            else:
                self.project(b, curve, min(j + 1, self.first[b + 1]), count, out + j * self.size)

    cdef void cross_features(
        self, Py_ssize_t a, Py_ssize_t b, const double *curve, int count, double *out
    ) noexcept nogil:
        """Add the products of features with features. Some fall above the diagonal, unread."""
        cdef Py_ssize_t j = self.first[a] + (self.columns[self.first[a]] == NULL)
        cdef Py_ssize_t first = self.first[b] + (self.columns[self.first[b]] == NULL)
        cdef int width, others, rows = self.rows, size = self.size, block = BLOCK
        cdef double one = 1
        while j < self.first[a + 1]:
            width = min(self.first[a + 1] - j, <Py_ssize_t>PANEL)
            others = min(j + width, self.first[b + 1]) - first
            for k in range(width):
                multiply(self.block[j + k], curve, count, self.product + k * BLOCK)
            dgemm(
                "T", "N", &others, &width, &count, &one, <double *>self.block[first], &rows,
                self.product, &block, &one, out + j * size + first, &size,
            )
            j += width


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
