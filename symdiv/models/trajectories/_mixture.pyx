"""The marginal likelihood of a mixture over subjects, for EM and for Newton's method.

The parameters are each class's own coefficients in turn, then those that all classes share, then
the membership coefficients of every class but the first. Arrays by subject have a row a class.
"""

import numpy as np

cimport numpy as cnp
from libc.math cimport INFINITY, NAN, isfinite, log, sqrt
from libc.string cimport memcpy, memset

from symdiv.kernels import ACTIVE
from symdiv.kernels._tables cimport Variant
from symdiv.models._optimiser import maximise
from symdiv.models._algebra cimport add, take_step

cnp.import_array()

cdef extern from "softmax.h" nogil:
    ctypedef void (*softmax_kernel)(double *, size_t, size_t, double *) noexcept
    const softmax_kernel symdiv_softmax_baseline, symdiv_softmax_avx2, symdiv_softmax_avx512

cdef softmax_kernel softmax = symdiv_softmax_baseline
if ACTIVE.name == "avx2":
    softmax = symdiv_softmax_avx2
elif ACTIVE.name == "avx512":
    softmax = symdiv_softmax_avx512

cdef enum:
    AIMING = 3  # the Newton steps that move a class to given subjects

# EM hands over to Newton's method once a step gains less than this.
cdef double small_gain = 1e-3


cdef class Classes:
    """The law of a subject's outcomes in `count` classes, with `own` coefficients for each.

    `magnitude` is the size of the terms that cancel in the log-likelihood, at the last point.
    Long passes give up when `listener` has heard Ctrl-C, and their Python callers then raise.
    """

    def __cinit__(self):
        self.kernels, self.listener = (<Variant>ACTIVE).columns, Objective()

    cdef void weigh_subjects(self, const double[::1] weights) noexcept nogil:
        """Take the subjects' weights, once, before anything else."""

    cdef bint fill_logliks(self, const double *theta, double[:, ::1] out) noexcept nogil:
        """Move to `theta` and store each subject's log-likelihoods, unless a variance vanishes."""

    cdef void gather(self, const double[:, ::1] shares) noexcept nogil:
        """Take the subjects' weights, shared out among the classes, for the methods below."""

    cdef void improve_own(self, double *theta) noexcept nogil:
        """Take the first half of an M step from the point of `fill_logliks`."""

    cdef void improve_shared(self, double *theta) noexcept nogil:
        """Take its second half."""

    cdef void add_information(self, double[:, :, ::1] blocks) noexcept nogil:
        """Add the information if classes were known: lower triangles in own, then shared."""

    cdef void fill_scores(
        self, Py_ssize_t k, Py_ssize_t start, Py_ssize_t count, double *out
    ) noexcept nogil:
        """Store some subjects' gradients in class k, own then shared, in columns BLOCK apart."""


cdef class Columns:
    """The rows of an array, as the columns that the column kernels take."""

    def __init__(self, array):
        self.array = np.ascontiguousarray(array, float)
        self.count, self.length = self.array.shape
        self.data = <double *>cnp.PyArray_DATA(self.array)
        self.addresses = np.empty(self.count, np.uintp)
        self.each = <const double **>cnp.PyArray_DATA(self.addresses)
        for j in range(self.count):
            self.each[j] = self.data + j * self.length


cdef class Mixture(Objective):
    """Classes mixed by a multinomial logit in `features`, of which subject i has row `levels[i]`.

    An instance holds its own workspace, and serves one thread at a time.
    """

    cdef Classes classes
    cdef Py_ssize_t subjects, count, first_logit
    cdef double shift
    cdef const double[::1] weights
    cdef const Py_ssize_t[::1] levels
    cdef Columns features, local, total, by_class
    cdef double[::1] pointwise, sizes, by_level, scratch
    cdef double[:, ::1] logliks, posterior, shares, log_prior, prior, counts
    cdef double[:, :, ::1] blocks, products

    def __init__(self, Classes classes, weights, levels, features):
        self.classes, self.weights, self.levels = classes, weights, levels
        self.subjects, self.count, self.features = len(weights), classes.count, Columns(features.T)
        logits, width = (self.count - 1) * self.features.count, classes.own + classes.shared
        self.first_logit = self.count * classes.own + classes.shared
        self.size = self.first_logit + logits
        classes.weigh_subjects(weights)
        self.pointwise, self.by_level = np.empty(self.subjects), np.empty(len(features))
        self.sizes = np.bincount(levels, weights, len(features))
        self.logliks, self.shares = np.empty((2, self.count, self.subjects))
        self.by_class = Columns(np.empty((self.count, self.subjects)))
        self.posterior = self.by_class.array
        self.log_prior, self.prior, self.counts = np.empty((3, self.count, len(features)))
        self.blocks = np.empty((self.count, width, width))
        width += self.features.count
        self.products = np.empty((self.count, width, width))
        self.local = Columns(np.empty((width, BLOCK)))
        self.total = Columns(np.empty((self.size, BLOCK)))
        self.scratch = np.empty(logits * (logits + 1) + self.features.count**2)

    def examine(self, const double[::1] theta):
        """Return by subject the log-likelihood, that in each class, the prior and the posterior."""
        self.pointwise_at(theta)
        logliks, posterior = np.array(self.logliks).T, np.array(self.posterior).T
        return np.array(self.pointwise), logliks, np.asarray(self.prior).T[self.levels], posterior

    def pointwise_at(self, const double[::1] theta):
        """Return the first of those alone, as a view that the next call overwrites."""
        with nogil:
            self.expect(&theta[0])
        self.classes.listener.raise_if_stopped()
        return self.pointwise.base

    def scores(self, const double[::1] theta):
        """Return the gradient of each subject's log-likelihood."""
        cdef Py_ssize_t start, count
        scores = np.empty((self.subjects, self.size))
        self.pointwise_at(theta)
        for start in range(0, self.subjects, BLOCK):
            self.classes.listener.must_stop(100.0 * BLOCK * self.size)
            self.classes.listener.raise_if_stopped()
            count = self.sum_scores(start, False)
            scores[start : start + count] = self.total.array[:, :count].T
        expected = np.asarray(self.prior).T[:, 1:, None] * self.features.array.T[:, None]
        scores[:, self.first_logit :] -= expected.reshape(len(expected), -1)[self.levels]
        return scores

    def aim(self, double[::1] theta, const double[:, ::1] shares):
        """Move each class's own coefficients towards the subjects that `shares` weights in it."""
        with nogil:
            self.classes.gather(shares)
            for _ in range(AIMING):
                if not self.classes.fill_logliks(&theta[0], self.logliks):
                    break
                self.classes.improve_own(&theta[0])
        self.classes.listener.raise_if_stopped()

    def climb(self, double[::1] theta, int steps):
        """Take EM steps in place. Return the log-likelihood, or NaN if a variance has vanished."""
        cdef double before, value = -INFINITY
        cdef int step
        with nogil:
            for step in range(steps + 1):
                before, value = value, self.expect(&theta[0])
                if step == steps or not value > before + small_gain:
                    break
                self.gather()
                self.improve(&theta[0])
        self.classes.listener.raise_if_stopped()
        return value

    def finish(self, const double[::1] theta, int iterations):
        """Take Newton steps from `theta`, and return an Optimum.

        The optimiser judges a value's rounding error by its size, so it sees a shifted one.
        """
        self.pointwise_at(theta)
        self.shift = self.classes.magnitude
        optimum = maximise(self, theta, iterations=iterations)
        self.classes.listener.raise_if_stopped()
        return optimum._replace(value=optimum.value + self.shift)

    cdef double expect(self, const double *theta) noexcept nogil:
        """Take an E step, and return the log-likelihood."""
        cdef Py_ssize_t i, k, n = self.subjects
        cdef const double *pointwise = &self.pointwise[0]
        cdef double total = 0
        if self.classes.listener.must_stop(100.0 * n * self.count):
            return NAN
        if not self.classes.fill_logliks(theta, self.logliks):
            self.pointwise[:] = NAN
            return NAN
        self.fill_prior(theta)
        for k in range(self.count):
            joint, logliks = &self.posterior[k, 0], &self.logliks[k, 0]
            for i in range(n):
                joint[i] = logliks[i] + self.log_prior[k, self.levels[i]]
        softmax(&self.posterior[0, 0], self.count, n, &self.pointwise[0])
        self.classes.kernels.project(&pointwise, &self.weights[0], 1, n, &total)
        return total if isfinite(total) else NAN

    cdef void fill_prior(self, const double *theta) noexcept nogil:
        cdef Py_ssize_t k, q = self.features.count, n = self.features.length
        memset(&self.log_prior[0, 0], 0, n * sizeof(double))
        for k in range(1, self.count):
            logit = theta + self.first_logit + (k - 1) * q
            self.classes.kernels.combine(self.features.each, logit, q, n, &self.log_prior[k, 0])
        memcpy(&self.prior[0, 0], &self.log_prior[0, 0], n * self.count * sizeof(double))
        softmax(&self.prior[0, 0], self.count, n, &self.by_level[0])
        for k in range(self.count):
            add(-1, &self.by_level[0], n, &self.log_prior[k, 0])

    cdef void gather(self) noexcept nogil:
        cdef Py_ssize_t i, k, n = self.subjects
        cdef const double *weights = &self.weights[0]
        self.counts[:] = 0
        for k in range(self.count):
            shares, posterior = &self.shares[k, 0], &self.posterior[k, 0]
            for i in range(n):
                shares[i] = weights[i] * posterior[i]
        if self.features.length == 1:
            counts = &self.counts[0, 0]
            self.classes.kernels.project(self.by_class.each, weights, self.count, n, counts)
        else:
            for i in range(n):
                for k in range(self.count):
                    self.counts[k, self.levels[i]] += self.shares[k, i]
        self.classes.gather(self.shares)

    cdef void improve(self, double *theta) noexcept nogil:
        """Take an M step."""
        cdef Py_ssize_t k, size = self.size - self.first_logit
        cdef double *gradient = &self.scratch[0] + self.features.count * self.features.count
        cdef double *logits = theta + self.first_logit
        self.classes.improve_own(theta)
        self.classes.improve_shared(theta)
        if self.features.length == 1:
            for k in range(1, self.count):
                odds = (self.counts[k, 0] + 1e-12) / (self.counts[0, 0] + 1e-12)
                logits[k - 1] = log(odds) / self.features.data[0]
        elif size:
            memset(gradient, 0, size * (size + 1) * sizeof(double))
            self.add_membership(gradient, gradient + size, size, 1)
            take_step(size, gradient + size, gradient, sqrt(2 * self.count), logits)

    cdef void add_membership(
        self, double *gradient, double *information, Py_ssize_t stride, double observed
    ) noexcept nogil:
        """Add the multinomial logit's derivatives. `observed` multiplies the counts' part."""
        cdef Py_ssize_t level, j, k, a, b, q = self.features.count, n = self.features.length
        cdef double *block = &self.scratch[0]
        cdef double *values = &self.by_level[0]
        for k in range(1, self.count):
            for level in range(n):
                values[level] = observed * self.counts[k, level] - self.expected(k, level)
            self.classes.kernels.project(self.features.each, values, q, n, gradient + (k - 1) * q)
            for j in range(1, k + 1):
                for level in range(n):
                    values[level] = self.expected(k, level) * ((j == k) - self.prior[j, level])
                memset(block, 0, q * q * sizeof(double))
                self.classes.kernels.gram(self.features.each, values, q, n, block)
                for a in range(q):
                    row = information + ((k - 1) * q + a) * stride + (j - 1) * q
                    for b in range(a + 1 if j == k else q):
                        row[b] += block[max(a, b) * q + min(a, b)]

    cdef inline double expected(self, Py_ssize_t k, Py_ssize_t level) noexcept nogil:
        return self.sizes[level] * self.prior[k, level]

    cdef double evaluate(
        self, const double *x, double *gradient, double *information
    ) noexcept nogil:
        """The information is that with known classes, less the scores' posterior covariance."""
        cdef Py_ssize_t k, a, b, count, start = 0, size = self.size, first = self.first_logit
        cdef double value = self.expect(x)
        if not isfinite(value):
            return NAN
        self.gather()
        self.blocks[:] = 0
        self.products[:] = 0
        self.classes.add_information(self.blocks)
        self.add_membership(gradient + first, information + first * (size + 1), size, 0)
        while start < self.subjects:
            if self.classes.listener.must_stop(<double>BLOCK * size * size):
                return NAN
            count = self.sum_scores(start, True)
            weights = &self.weights[start]
            self.classes.kernels.project(self.total.each, weights, size, count, gradient)
            self.classes.kernels.gram(self.total.each, weights, size, count, information)
            start += count
        for k in range(self.count):
            for a in range(self.width(k)):
                row = information + self.place(k, a) * size
                for b in range(a + 1):
                    known = self.blocks[k, a, b] if a < self.blocks.shape[1] else 0
                    row[self.place(k, b)] += known - self.products[k, a, b]
        return value - self.shift

    cdef Py_ssize_t sum_scores(self, Py_ssize_t start, bint with_products) noexcept nogil:
        """Average a block of subjects' scores over the classes, and return the block's length.

        The membership's scores lack the prior's part, which is the same in every class.
        """
        cdef Py_ssize_t i, j, k, count = min(self.subjects - start, <Py_ssize_t>BLOCK)
        cdef double *features = self.local.data + self.blocks.shape[1] * BLOCK
        memset(self.total.data, 0, self.size * BLOCK * sizeof(double))
        for j in range(self.features.count):
            for i in range(count):
                features[j * BLOCK + i] = self.features.each[j][self.levels[start + i]]
        for k in range(self.count):
            self.classes.fill_scores(k, start, count, self.local.data)
            posterior, shares = &self.posterior[k, start], &self.shares[k, start]
            for j in range(self.width(k)):
                source, target = self.local.each[j], self.total.data + self.place(k, j) * BLOCK
                for i in range(count):
                    target[i] += posterior[i] * source[i]
            if with_products:
                self.classes.kernels.gram(
                    self.local.each, shares, self.local.count, count, &self.products[k, 0, 0]
                )
        return count

    cdef inline Py_ssize_t width(self, Py_ssize_t k) noexcept nogil:
        """Return how many parameters bear on class k: own, shared and, past the first, logits."""
        return self.local.count if k else self.blocks.shape[1]

    cdef inline Py_ssize_t place(self, Py_ssize_t k, Py_ssize_t j) noexcept nogil:
        """Return where the jth of those is among all the parameters."""
        cdef Py_ssize_t own = self.classes.own, beyond = j - self.blocks.shape[1]
        if beyond >= 0:
            return self.first_logit + (k - 1) * self.features.count + beyond
        return k * own + j if j < own else (self.count - 1) * own + j
