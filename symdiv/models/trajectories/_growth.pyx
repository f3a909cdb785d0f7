"""Classes of jointly normal outcomes with one unstructured covariance, any of them missing.

A missing time has zeros in the outcomes, the design and the precision, so every sum may run over
all the times. Subjects with the same pattern of times share a precision, and those with the same
design too form a group, on whose totals the M step and the information work. Subjects are taken in
runs of one group, so sorting them by group makes the passes over them faster.
"""

import numpy as np

from libc.math cimport INFINITY, M_PI, log
from libc.string cimport memcpy

from symdiv.models._algebra cimport add, apply, dot, sandwich, sweep, take_step
from symdiv.models.trajectories._mixture cimport BLOCK, Classes

include "generated/joint_normal.pxi"

cdef enum:
    SHORT_RUN = 8  # fewer subjects than this do not repay a call of a column kernel
    LINE = 64  # more than the most times


cdef class Growth(Classes):
    """The shared parameters are the covariance's lower triangle by rows, in units of `scale`².

    `y` (times, subjects) and `design` (groups, times, features) are in units of `scale`. `groups`
    gives each subject's group, `patterns` each group's pattern and `seen` each pattern's times.
    Given the earlier times, a variance must exceed its entry in `floors`.
    """

    cdef Py_ssize_t times
    cdef double scale, size
    cdef const Py_ssize_t[::1] groups, patterns
    cdef const unsigned char[:, ::1] seen
    cdef const double[::1] floors
    cdef const double[:, ::1] y
    cdef const double *run[<int>LINE]
    cdef const double[:, :, ::1] design
    cdef double[::1] constants, sizes, pull, vector, ones
    cdef double[:, ::1] covariance, inverse, left, right
    cdef double[:, ::1] pulled_y, pulls, masses, gradients, weighed
    cdef double[:, :, ::1] precisions, squares, seconds, means, pulled_means, sums, curvatures

    def __init__(self, count, y, groups, design, patterns, seen, floors, scale):
        self.y, self.groups, self.design, self.patterns = y, groups, design, patterns
        self.seen, self.floors, self.scale = seen.view(np.uint8), floors, scale
        _, times, own = design.shape
        self.count, self.times, self.own, self.shared = count, times, own, times * (times + 1) // 2
        self.constants, self.sizes = np.zeros((2, len(seen)))
        self.pull, self.vector = np.empty((2, times))
        self.ones, self.pulls = np.ones(BLOCK), np.empty((times, BLOCK))
        self.covariance, self.inverse, self.left, self.right = np.empty((4, times, times))
        self.pulled_y, self.masses = np.empty(y.shape), np.empty((len(design), count))
        self.precisions, self.squares, self.seconds = np.zeros((3, len(seen), times, times))
        self.means, self.pulled_means, self.sums = np.empty((3, len(design), count, times))
        self.gradients, self.curvatures = np.empty((count, own)), np.empty((count, own, own))
        self.weighed = np.empty((times + own, own))

    cdef bint fill_logliks(self, const double *theta, double[:, ::1] out) noexcept nogil:
        cdef Py_ssize_t i, g, k, a, length, start = 0, n = self.times
        if not self.fill_precisions(theta + self.count * self.own):
            return False
        self.fill_means(theta)
        while start < self.y.shape[1]:
            g, length = self.groups[start], self.find_run(start)
            self.fill_pulled(&self.precisions[self.patterns[g], 0, 0], start, length)
            for k in range(self.count):
                target, constant = &out[k, start], -self.constants[self.patterns[g]] / 2
                for i in range(length):
                    target[i] = constant
                for a in range(n):
                    y, pulled = self.run[a], &self.pulled_y[a, start]
                    mean, pulled_mean = self.means[g, k, a], self.pulled_means[g, k, a]
                    for i in range(length):
                        target[i] -= 0.5 * (y[i] - mean) * (pulled[i] - pulled_mean)
            start += length
        return True

    cdef inline Py_ssize_t find_run(self, Py_ssize_t start) noexcept nogil:
        """Point `run` at the outcomes of the next subjects of one group, and return how many."""
        cdef Py_ssize_t a, stop = start + 1, end = min(start + <Py_ssize_t>BLOCK, self.y.shape[1])
        while stop < end and self.groups[stop] == self.groups[start]:
            stop += 1
        for a in range(self.times):
            self.run[a] = &self.y[a, start]
        return stop - start

    cdef inline void fill_pulled(
        self, const double *precision, Py_ssize_t start, Py_ssize_t length
    ) noexcept nogil:
        cdef Py_ssize_t i, a, n = self.times
        cdef double line[<int>LINE]
        if length >= SHORT_RUN:
            for a in range(n):
                pulled = &self.pulled_y[a, start]
                self.kernels.combine(self.run, precision + a * n, n, length, pulled)
            return
        for i in range(length):
            for a in range(n):
                line[a] = self.run[a][i]
            for a in range(n):
                self.pulled_y[a, start + i] = dot(precision + a * n, line, n)

    cdef bint fill_precisions(self, const double *entries) noexcept nogil:
        """Invert the covariance by sweeping every time, and sweep back those a pattern lacks."""
        cdef Py_ssize_t g, a, b, n = self.times
        cdef double log_det = 0, each = log(2 * M_PI) + 2 * log(self.scale)
        for a in range(n):
            for b in range(a + 1):
                self.covariance[a, b] = self.covariance[b, a] = entries[a * (a + 1) // 2 + b]
        memcpy(&self.inverse[0, 0], &self.covariance[0, 0], n * n * sizeof(double))
        for a in range(n):
            if not self.inverse[a, a] > self.floors[a]:
                return False
            log_det += sweep(&self.inverse[0, 0], n, a) + each
        self.magnitude = 0
        for a in range(n):
            self.magnitude += self.size * self.inverse[a, a] * self.covariance[a, a]
        for g in range(self.seen.shape[0]):
            if self.listener.must_stop(3.0 * n * n * n):  # the M step's products are counted too
                return False
            precision, self.constants[g] = &self.precisions[g, 0, 0], log_det
            memcpy(precision, &self.inverse[0, 0], n * n * sizeof(double))
            for a in range(n):
                if not self.seen[g, a]:
                    self.constants[g] += sweep(precision, n, a) - each
                    for b in range(n):
                        precision[a * n + b] = precision[b * n + a] = 0
        return True

    cdef void fill_means(self, const double *theta) noexcept nogil:
        cdef Py_ssize_t g, k, n = self.times
        for g in range(self.design.shape[0]):
            precision = &self.precisions[self.patterns[g], 0, 0]
            for k in range(self.count):
                mean = &self.means[g, k, 0]
                apply(&self.design[g, 0, 0], theta + k * self.own, n, self.own, mean)
                apply(precision, mean, n, n, &self.pulled_means[g, k, 0])

    cdef void weigh_subjects(self, const double[::1] weights) noexcept nogil:
        cdef Py_ssize_t a, b, i, length, start = 0, n = self.times
        while start < self.y.shape[1]:
            pattern, length = self.patterns[self.groups[start]], self.find_run(start)
            self.kernels.gram(self.run, &weights[start], n, length, &self.squares[pattern, 0, 0])
            for i in range(length):
                self.sizes[pattern] += weights[start + i]
            start += length
        for pattern in range(self.seen.shape[0]):
            self.size += self.sizes[pattern]
            for a in range(n):
                for b in range(a):
                    self.squares[pattern, b, a] = self.squares[pattern, a, b]

    cdef void gather(self, const double[:, ::1] shares) noexcept nogil:
        cdef Py_ssize_t i, g, k, a, length, start = 0, n = self.times
        cdef const double *ones = &self.ones[0]
        self.masses[:] = 0
        self.sums[:] = 0
        while start < self.y.shape[1]:
            g, length = self.groups[start], self.find_run(start)
            for k in range(self.count):
                weights, sums = &shares[k, start], &self.sums[g, k, 0]
                if length >= SHORT_RUN:
                    self.kernels.project(&ones, weights, 1, length, &self.masses[g, k])
                    self.kernels.project(self.run, weights, n, length, sums)
                    continue
                for i in range(length):
                    self.masses[g, k] += weights[i]
                    for a in range(n):
                        sums[a] += weights[i] * self.run[a][i]
            start += length

    cdef void improve_own(self, double *theta) noexcept nogil:
        """Fit the means by generalised least squares."""
        cdef Py_ssize_t k, p = self.own
        self.sum_mean_terms()
        for k in range(self.count):
            take_step(p, &self.curvatures[k, 0, 0], &self.gradients[k, 0], INFINITY, theta + k * p)

    cdef void improve_shared(self, double *theta) noexcept nogil:
        """EM's step in Ω is Ω G Ω / n, where G is the gradient at the new means."""
        cdef Py_ssize_t g, a, b, n = self.times
        cdef double *entry = theta + self.count * self.own
        cdef Moments m
        self.fill_means(theta)
        self.fill_seconds()
        self.right[:] = 0
        for g in range(self.seen.shape[0]):
            m = self.moments(g, self.sizes[g])
            for a in range(n):
                for b in range(n):
                    self.right[a, b] += total_slope_covariance(&m, a, b)
        sandwich(&self.covariance[0, 0], &self.right[0, 0], n, &self.left[0, 0])
        for a in range(n):
            add(1 / self.size, &self.right[a, 0], a + 1, entry + a * (a + 1) // 2)

    cdef void sum_mean_terms(self) noexcept nogil:
        """Set each class's gradient and information in its own coefficients."""
        cdef Py_ssize_t g, k, a, b, n = self.times, p = self.own
        cdef double *unit = &self.weighed[n, 0]  # X' P X, after the rows of P X
        cdef Moments m
        self.gradients[:] = 0
        self.curvatures[:] = 0
        for g in range(self.design.shape[0]):
            m = self.moments(self.patterns[g], 1)
            self.weighed[:] = 0
            for a in range(n):
                for b in range(n):
                    add(curvature_means(&m, a, b), &self.design[g, b, 0], p, &self.weighed[a, 0])
                for b in range(p):
                    add(self.design[g, a, b], &self.weighed[a, 0], p, unit + b * p)
            for k in range(self.count):
                add(self.masses[g, k], unit, p * p, &self.curvatures[k, 0, 0])
                self.sum_pulls(g, k)
                for a in range(n):
                    slope = slope_mean(&m, a, self.pull[a])
                    add(slope, &self.design[g, a, 0], p, &self.gradients[k, 0])

    cdef void sum_pulls(self, Py_ssize_t g, Py_ssize_t k) noexcept nogil:
        """Set `pull` to the weighted sum of P (y - μ) over a group, in one class."""
        cdef Py_ssize_t n = self.times
        apply(&self.precisions[self.patterns[g], 0, 0], &self.sums[g, k, 0], n, n, &self.pull[0])
        add(-self.masses[g, k], &self.pulled_means[g, k, 0], n, &self.pull[0])

    cdef void fill_seconds(self) noexcept nogil:
        """Set each pattern's weighted sum of P (y - μ) (y - μ)' P over subjects and classes."""
        cdef Py_ssize_t g, k, a, n = self.times
        cdef double *excess = &self.vector[0]
        self.seconds[:] = self.squares
        for g in range(self.design.shape[0]):
            for k in range(self.count):
                mean, sums = &self.means[g, k, 0], &self.sums[g, k, 0]
                for a in range(n):
                    excess[a] = sums[a] - self.masses[g, k] * mean[a]
                for a in range(n):
                    add(-mean[a], excess, n, &self.seconds[self.patterns[g], a, 0])
                    add(-sums[a], mean, n, &self.seconds[self.patterns[g], a, 0])
        for g in range(self.seen.shape[0]):
            sandwich(&self.precisions[g, 0, 0], &self.seconds[g, 0, 0], n, &self.left[0, 0])

    cdef inline Moments moments(self, Py_ssize_t pattern, double weight) noexcept nogil:
        precision, second = &self.precisions[pattern, 0, 0], &self.seconds[pattern, 0, 0]
        return Moments(self.times, weight, precision, &self.pull[0], second)

    cdef void add_information(self, double[:, :, ::1] blocks) noexcept nogil:
        cdef Py_ssize_t g, k, a, b, c, d, n = self.times, p = self.own
        cdef double line[<int>LINE]
        cdef Moments m
        self.sum_mean_terms()
        for k in range(self.count):
            for a in range(p):
                add(1, &self.curvatures[k, a, 0], p, &blocks[k, a, 0])
        for g in range(self.design.shape[0]):
            if self.listener.must_stop(<double>self.count * self.shared * n * (p + 4)):
                return
            m = self.moments(self.patterns[g], 1)
            for k in range(self.count):
                self.sum_pulls(g, k)
                for a in range(n):
                    for b in range(a + 1):
                        row = &blocks[k, p + a * (a + 1) // 2 + b, 0]
                        for c in range(n):
                            term = share(a, b) * curvature_mixed(&m, a, b, c)
                            add(term, &self.design[g, c, 0], p, row)
        self.fill_seconds()
        for g in range(self.seen.shape[0]):
            if self.listener.must_stop(10.0 * self.shared * self.shared):
                return
            m = self.moments(g, self.sizes[g])
            for a in range(n):
                for b in range(a + 1):
                    if not (self.seen[g, a] and self.seen[g, b]):
                        continue
                    row = &blocks[0, p + a * (a + 1) // 2 + b, p]
                    for c in range(a + 1):
                        if self.seen[g, c]:
                            for d in range(c + 1):
                                line[d] = curvature_covariances(&m, a, b, c, d)
                            line[c] *= share(c, c)
                            add(share(a, b), line, c + 1, row)
                        row += c + 1

    cdef void fill_scores(
        self, Py_ssize_t k, Py_ssize_t start, Py_ssize_t count, double *out
    ) noexcept nogil:
        cdef Py_ssize_t g, length, done = 0
        while done < count:
            g, length = self.groups[start + done], min(self.find_run(start + done), count - done)
            self.fill_run_scores(k, g, start + done, length, out + done)
            done += length

    cdef inline void fill_run_scores(
        self, Py_ssize_t k, Py_ssize_t g, Py_ssize_t start, Py_ssize_t length, double *out
    ) noexcept nogil:
        cdef Py_ssize_t i, j, a, b, n = self.times
        cdef Moments m = self.moments(self.patterns[g], 1)
        for a in range(n):
            u, pulled = &self.pulls[a, 0], &self.pulled_y[a, start]
            centre = self.pulled_means[g, k, a]
            for i in range(length):
                u[i] = pulled[i] - centre
        for j in range(self.own):
            for i in range(length):
                out[i] = 0
            for a in range(n):
                u, feature = &self.pulls[a, 0], self.design[g, a, j]
                for i in range(length):
                    out[i] += slope_mean(&m, a, u[i]) * feature
            out += BLOCK
        for a in range(n):
            for b in range(a + 1):
                u, v, factor = &self.pulls[a, 0], &self.pulls[b, 0], share(a, b)
                for i in range(length):
                    out[i] = factor * slope_covariance(&m, a, b, u[i], v[i])
                out += BLOCK


cdef inline double share(Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    """The generated derivatives move Ω[a, b] and Ω[b, a], which for a variance is twice over."""
    return 0.5 if a == b else 1
