"""Classes of jointly normal outcomes with one unstructured covariance, any of them missing.

A missing time has zeros in the outcomes, the design and the precision, so every sum may run over
all the times. Subjects with the same pattern of times share a precision, and those with the same
design too form a group, on whose totals the M step and the information work.
"""

import numpy as np

from libc.math cimport INFINITY, M_PI, log

from symdiv.models.trajectories._mixture cimport BLOCK, Classes, take_step

include "generated/joint_normal.pxi"


cdef class Growth(Classes):
    """The shared parameters are the covariance's lower triangle by rows, in units of `scale`².

    `y` (subjects, times) and `design` (groups, times, features) are in units of `scale`. `groups`
    gives each subject's group, `patterns` each group's pattern and `seen` each pattern's times.
    Given the earlier times, a variance must exceed its entry in `floors`.
    """

    cdef Py_ssize_t times
    cdef double scale
    cdef const Py_ssize_t[::1] groups, patterns
    cdef const unsigned char[:, ::1] seen, everything
    cdef const double[::1] floors
    cdef const double[:, ::1] y
    cdef const double[:, :, ::1] design
    cdef double[::1] constants, sizes, pull, vector
    cdef double[:, ::1] covariance, pulled_y, masses, gradients, left, right, weighed
    cdef double[:, :, ::1] precisions, squares, seconds, means, pulled_means, sums, curvatures

    def __init__(self, count, y, groups, design, patterns, seen, floors, scale):
        self.y, self.groups, self.design, self.patterns = y, groups, design, patterns
        self.seen, self.floors, self.scale = seen.view(np.uint8), floors, scale
        _, times, own = design.shape
        self.count, self.times, self.own, self.shared = count, times, own, times * (times + 1) // 2
        self.everything = np.ones((1, times), np.uint8)
        self.constants, self.sizes = np.zeros((2, len(seen)))
        self.pull, self.vector = np.empty((2, times))
        self.covariance, self.left, self.right = np.empty((3, times, times))
        self.pulled_y, self.masses = np.empty(y.shape), np.empty((len(design), count))
        self.precisions, self.squares, self.seconds = np.zeros((3, len(seen), times, times))
        self.means, self.pulled_means, self.sums = np.empty((3, len(design), count, times))
        self.gradients, self.curvatures = np.empty((count, own)), np.empty((count, own, own))
        self.weighed = np.empty((times + own, own))

    cdef bint fill_logliks(self, const double *theta, double[:, ::1] out) noexcept nogil:
        cdef Py_ssize_t i, g, k, a, b, n = self.times
        cdef const double *entry = theta + self.count * self.own
        for a in range(n):
            for b in range(a + 1):
                self.covariance[a, b] = self.covariance[b, a] = entry[a * (a + 1) // 2 + b]
        if self.invert(&self.everything[0, 0], &self.left[0, 0]) == INFINITY:
            return False
        for g in range(self.seen.shape[0]):
            if self.interrupted(5.0 * n * n * n):  # the M step's products are counted too
                return False
            self.constants[g] = self.invert(&self.seen[g, 0], &self.precisions[g, 0, 0])
        self.fill_means(theta)
        for i in range(self.y.shape[0]):
            g = self.groups[i]
            y, pulled = &self.y[i, 0], &self.pulled_y[i, 0]
            apply(&self.precisions[self.patterns[g], 0, 0], y, n, n, pulled)
            for k in range(self.count):
                mean, pulled_mean, distance = &self.means[g, k, 0], &self.pulled_means[g, k, 0], 0.0
                for a in range(n):
                    distance += (y[a] - mean[a]) * (pulled[a] - pulled_mean[a])
                out[i, k] = -(self.constants[self.patterns[g]] + distance) / 2
        return True

    cdef double invert(self, const unsigned char *seen, double *out) noexcept nogil:
        """Invert the covariance at some times by sweeping them, and return log det(2π Ω)."""
        cdef Py_ssize_t a, b, c, n = self.times
        cdef double log_det = 0
        for a in range(n):
            for b in range(n):
                out[a * n + b] = self.covariance[a, b] if seen[a] and seen[b] else 0
        for c in range(n):
            if not seen[c]:
                continue
            row, pivot = out + c * n, out[c * n + c]
            if not pivot > self.floors[c]:
                return INFINITY
            log_det += log(2 * M_PI * pivot) + 2 * log(self.scale)
            row[c] = 1
            for b in range(n):
                row[b] /= pivot
            for a in range(n):
                if a != c and seen[a]:
                    factor, out[a * n + c] = out[a * n + c], 0
                    for b in range(n):
                        out[a * n + b] -= factor * row[b]
        return log_det

    cdef void fill_means(self, const double *theta) noexcept nogil:
        cdef Py_ssize_t g, k, n = self.times
        for g in range(self.design.shape[0]):
            precision = &self.precisions[self.patterns[g], 0, 0]
            for k in range(self.count):
                mean = &self.means[g, k, 0]
                apply(&self.design[g, 0, 0], theta + k * self.own, n, self.own, mean)
                apply(precision, mean, n, n, &self.pulled_means[g, k, 0])

    cdef void weigh_subjects(self, const double[::1] weights) noexcept nogil:
        cdef Py_ssize_t i, a, n = self.times
        for i in range(self.y.shape[0]):
            pattern, y = self.patterns[self.groups[i]], &self.y[i, 0]
            self.sizes[pattern] += weights[i]
            for a in range(n):
                add(weights[i] * y[a], y, n, &self.squares[pattern, a, 0])

    cdef void gather(self, const double[:, ::1] shares) noexcept nogil:
        cdef Py_ssize_t i, g, k
        self.masses[:] = 0
        self.sums[:] = 0
        for i in range(self.y.shape[0]):
            g = self.groups[i]
            for k in range(self.count):
                self.masses[g, k] += shares[i, k]
                add(shares[i, k], &self.y[i, 0], self.times, &self.sums[g, k, 0])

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
        cdef double size = 0
        cdef Moments m
        self.fill_means(theta)
        self.fill_seconds()
        self.right[:] = 0
        for g in range(self.seen.shape[0]):
            m, size = self.moments(g, self.sizes[g]), size + self.sizes[g]
            for a in range(n):
                for b in range(n):
                    self.right[a, b] += total_slope_covariance(&m, a, b)
        self.sandwich(&self.covariance[0, 0], &self.right[0, 0])
        for a in range(n):
            add(1 / size, &self.right[a, 0], a + 1, entry + a * (a + 1) // 2)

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
                    add(slope_mean(&m, m.first, a), &self.design[g, a, 0], p, &self.gradients[k, 0])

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
            self.sandwich(&self.precisions[g, 0, 0], &self.seconds[g, 0, 0])

    cdef void sandwich(self, const double *outer, double *inner) noexcept nogil:
        """Multiply a symmetric matrix by another on both sides, in place."""
        cdef Py_ssize_t a, n = self.times
        for a in range(n):
            apply(inner, outer + a * n, n, n, &self.left[a, 0])
        for a in range(n):
            apply(outer, &self.left[a, 0], n, n, inner + a * n)

    cdef inline Moments moments(self, Py_ssize_t pattern, double weight) noexcept nogil:
        precision, second = &self.precisions[pattern, 0, 0], &self.seconds[pattern, 0, 0]
        return Moments(self.times, weight, precision, &self.pull[0], second)

    cdef void add_information(self, double[:, :, ::1] blocks) noexcept nogil:
        cdef Py_ssize_t g, k, a, b, c, d, n = self.times, p = self.own
        cdef Moments m
        self.sum_mean_terms()
        for k in range(self.count):
            for a in range(p):
                add(1, &self.curvatures[k, a, 0], p, &blocks[k, a, 0])
        for g in range(self.design.shape[0]):
            if self.interrupted(<double>self.count * self.shared * n * (p + 4)):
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
            if self.interrupted(10.0 * self.shared * self.shared):
                return
            m = self.moments(g, self.sizes[g])
            for a in range(n):
                for b in range(a + 1):
                    if not (self.seen[g, a] and self.seen[g, b]):
                        continue
                    row = &blocks[0, p + a * (a + 1) // 2 + b, p]
                    for c in range(a + 1):
                        for d in range(c + 1):
                            term = curvature_covariances(&m, a, b, c, d)
                            row[d] += share(a, b) * share(c, d) * term
                        row += c + 1

    cdef void fill_scores(
        self, Py_ssize_t k, Py_ssize_t start, Py_ssize_t count, double *out
    ) noexcept nogil:
        cdef Py_ssize_t i, g, j, a, b, n = self.times
        cdef double *u = &self.pull[0]
        cdef Moments m
        for i in range(count):
            g = self.groups[start + i]
            m = self.moments(self.patterns[g], 1)
            for a in range(n):
                u[a] = self.pulled_y[start + i, a] - self.pulled_means[g, k, a]
            for j in range(self.own):
                total = 0.0
                for a in range(n):
                    total += slope_mean(&m, u, a) * self.design[g, a, j]
                out[j * BLOCK + i] = total
            target = out + self.own * BLOCK + i
            for a in range(n):
                for b in range(a + 1):
                    target[0] = share(a, b) * slope_covariance(&m, u, a, b)
                    target += BLOCK


cdef inline double share(Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    """The generated derivatives move Ω[a, b] and Ω[b, a], which for a variance is twice over."""
    return 0.5 if a == b else 1


cdef inline void add(double factor, const double *x, Py_ssize_t n, double *out) noexcept nogil:
    for j in range(n):
        out[j] += factor * x[j]


cdef inline void apply(
    const double *matrix, const double *x, Py_ssize_t rows, Py_ssize_t n, double *out
) noexcept nogil:
    for a in range(rows):
        total = 0.0
        for b in range(n):
            total += matrix[a * n + b] * x[b]
        out[a] = total
