"""Classes whose outcomes are independent from time to time: counts, and two-part outcomes.

Panels repeat themselves, so the kernels run once for each atom: a distinct outcome with a distinct
row of the designs. A subject's terms are sums over its rows' atoms.
"""

import numpy as np

from libc.math cimport INFINITY, exp, fabs
from libc.string cimport memset

from symdiv.kernels import ACTIVE
from symdiv.kernels._abi cimport (
    COUPLING, CURVE_LOWER, CURVE_UPPER, INTERVAL_TERMS, LOG_MASS, SLOPE_LOWER, SLOPE_UPPER
)
from symdiv.kernels._tables cimport LinkKernels
from symdiv.models._likelihoods cimport RowLikelihood
from symdiv.models._algebra cimport take_step
from symdiv.models.trajectories._mixture cimport BLOCK, Classes, Columns

# An atom's log-likelihood, its slopes in the mean's predictor, the zero's logit and the log scale,
# and its negated second derivatives. The kernels of two predictors store the first six in order.
cdef enum:
    LOGLIK, MEAN, ZERO, MEAN_MEAN, MEAN_ZERO, ZERO_ZERO, SCALE, MEAN_SCALE, SCALE_SCALE, TERMS

# The most that an M step moves a predictor that is a logarithm, as a root mean square.
cdef double longest = 1.5


cdef class Counts(Classes):
    """Poisson counts, whose zeros are inflated or behind a hurdle if `kernel` says so.

    `y`, `offsets` (2, atoms) and the designs `mean` and `zero` (atoms, features) are the atoms'.
    Subject i's rows have the atoms ``atoms[bounds[i]:bounds[i + 1]]``.
    """

    cdef RowLikelihood kernel
    cdef Columns mean, zero
    cdef Py_ssize_t size
    cdef double longest_mean_step
    cdef const Py_ssize_t[::1] atoms, bounds, waves
    cdef const double[::1] y, constants
    cdef const double[:, ::1] offsets
    cdef double[::1] values, system
    cdef double[:, ::1] predictors, table, masses
    cdef double[:, :, ::1] terms

    def __init__(self, count, kernel, y, offsets, mean, zero, atoms, bounds):
        self.kernel, self.y, self.offsets = RowLikelihood(kernel), y, offsets
        self.mean, self.zero = Columns(mean.T), Columns(zero.T)
        self.atoms, self.bounds = atoms, bounds
        self.count, self.own, self.size = count, self.mean.count + self.zero.count, len(y)
        self.constants, self.longest_mean_step = self.kernel.constants(y), longest
        self.values, self.system = np.empty(len(y)), np.empty(self.own * (self.own + 1))
        self.table, self.masses = np.empty((2, len(y), count))
        self.predictors, self.terms = np.empty((2, len(y))), np.zeros((count, TERMS, len(y)))

    cdef void weigh_subjects(self, const double[::1] weights) noexcept nogil:
        for i in range(weights.shape[0]):
            for row in range(self.bounds[i], self.bounds[i + 1]):
                self.magnitude += weights[i] * fabs(self.constants[self.atoms[row]])

    cdef bint fill_logliks(self, const double *theta, double[:, ::1] out) noexcept nogil:
        cdef Py_ssize_t i, k, row, a
        for k in range(self.count):
            if self.listener.must_stop(10.0 * self.size * (self.own + 5)):
                return False
            self.predict(self.mean, theta + k * self.own, 0)
            self.predict(self.zero, theta + k * self.own + self.mean.count, 1)
            self.fill_terms(k)
            for a in range(self.size):
                self.table[a, k] = self.terms[k, <int>LOGLIK, a] + self.constants[a]
        for i in range(out.shape[1]):
            for k in range(self.count):
                total = 0.0
                for row in range(self.bounds[i], self.bounds[i + 1]):
                    total += self.table[self.atoms[row], k]
                out[k, i] = total
        return True

    cdef void predict(self, Columns design, const double *coef, Py_ssize_t part) noexcept nogil:
        self.kernels.combine(design.each, coef, design.count, self.size, &self.predictors[part, 0])
        for a in range(self.size):
            self.predictors[part, a] += self.offsets[part, a]

    cdef inline double *term(self, Py_ssize_t k, Py_ssize_t which) noexcept nogil:
        return &self.terms[k, which, 0]

    cdef void fill_terms(self, Py_ssize_t k) noexcept nogil:
        cdef const double *inputs[3]
        cdef double *outputs[<int>TERMS]
        inputs[:] = [&self.y[0], &self.predictors[0, 0], &self.predictors[1, 0]]
        for j in range(<int>TERMS):
            outputs[j] = self.term(k, j)
        if not self.zero.count:
            outputs[2] = self.term(k, MEAN_MEAN)
        self.kernel.terms(inputs, outputs, self.size)

    cdef void gather(self, const double[:, ::1] shares) noexcept nogil:
        cdef Py_ssize_t i, k, row
        self.masses[:] = 0
        for i in range(shares.shape[1]):
            for row in range(self.bounds[i], self.bounds[i + 1]):
                for k in range(self.count):
                    self.masses[self.atoms[row], k] += shares[k, i]

    cdef const double *weigh(self, Py_ssize_t k, Py_ssize_t which, double least) noexcept nogil:
        """Return a term, or `least` where that is more, times the atoms' masses in a class."""
        for a in range(self.size):
            self.values[a] = self.masses[a, k] * max(self.terms[k, which, a], least)
        return &self.values[0]

    cdef void improve_own(self, double *theta) noexcept nogil:
        for k in range(self.count):
            coef = theta + k * self.own
            self.improve_part(k, self.mean, MEAN, MEAN_MEAN, self.longest_mean_step, coef)
            if self.zero.count:
                self.improve_part(k, self.zero, ZERO, ZERO_ZERO, longest, coef + self.mean.count)

    cdef void improve_part(
        self, Py_ssize_t k, Columns design, int slope, int curvature, double length, double *coef
    ) noexcept nogil:
        """Take a Newton step, to which an atom that is not concave adds no curvature."""
        cdef Py_ssize_t p = design.count
        cdef double *gradient = &self.system[0]
        memset(gradient, 0, p * (p + 1) * sizeof(double))
        self.kernels.project(design.each, self.weigh(k, slope, -INFINITY), p, self.size, gradient)
        self.kernels.gram(design.each, self.weigh(k, curvature, 0), p, self.size, gradient + p)
        take_step(p, gradient + p, gradient, length, coef)

    cdef void add_information(self, double[:, :, ::1] blocks) noexcept nogil:
        cdef Py_ssize_t k, j, p = self.mean.count
        for k in range(self.count):
            if self.listener.must_stop(<double>self.size * self.own * self.own):
                return
            for j in range(p):
                self.add_row(k, MEAN_MEAN, self.mean.each[j], self.mean, &blocks[k, j, 0])
            for j in range(self.zero.count):
                self.add_row(k, MEAN_ZERO, self.zero.each[j], self.mean, &blocks[k, p + j, 0])
                self.add_row(k, ZERO_ZERO, self.zero.each[j], self.zero, &blocks[k, p + j, p])

    cdef void add_row(
        self, Py_ssize_t k, int which, const double *column, Columns design, double *row
    ) noexcept nogil:
        for a in range(self.size):
            self.values[a] = self.masses[a, k] * self.terms[k, which, a] * column[a]
        self.kernels.project(design.each, &self.values[0], design.count, self.size, row)

    cdef void fill_scores(
        self, Py_ssize_t k, Py_ssize_t start, Py_ssize_t count, double *out
    ) noexcept nogil:
        cdef Py_ssize_t i, j, row, p = self.mean.count
        cdef const double *column
        for j in range(self.own):
            column = self.mean.each[j] if j < p else self.zero.each[j - p]
            slopes = self.term(k, MEAN if j < p else ZERO)
            for i in range(count):
                total = 0.0
                for row in range(self.bounds[start + i], self.bounds[start + i + 1]):
                    total += slopes[self.atoms[row]] * column[self.atoms[row]]
                out[j * BLOCK + i] = total


cdef class TwoPart(Counts):
    """A zero, or else a normal outcome. The shared parameters are each time's log scale.

    `waves` gives each atom's time, whose log scale must exceed its entry in `floors`.
    """

    cdef RowLikelihood bernoulli
    cdef const double[::1] floors, is_zero, ones
    cdef double[::1] log_scales
    cdef double[:, ::1] spare, by_wave

    def __init__(self, count, y, offsets, mean, zero, atoms, bounds, waves, floors):
        super().__init__(count, "normal", y, offsets, mean, zero, atoms, bounds)
        self.bernoulli, self.longest_mean_step = RowLikelihood("binomial-logit"), INFINITY
        self.waves, self.floors, self.shared = waves, floors, len(floors)
        self.is_zero, self.ones = (y == 0).astype(float), np.ones(len(y))
        self.constants = np.where(y == 0, 0, self.constants)
        self.log_scales, self.by_wave = np.empty(len(y)), np.empty((self.shared, 2))
        self.spare = np.empty((INTERVAL_TERMS + 2, len(y)))

    cdef bint fill_logliks(self, const double *theta, double[:, ::1] out) noexcept nogil:
        cdef const double *log_scales = theta + self.count * self.own
        for j in range(self.shared):
            if not log_scales[j] > self.floors[j]:
                return False
        for a in range(self.size):
            self.log_scales[a] = log_scales[self.waves[a]]
        return Counts.fill_logliks(self, theta, out)

    cdef void fill_terms(self, Py_ssize_t k) noexcept nogil:
        cdef const double *inputs[3]
        cdef double *outputs[3]
        cdef double[:, ::1] t = self.terms[k]
        self.fill_normal_terms(k)
        inputs[:] = [&self.is_zero[0], &self.predictors[1, 0], &self.ones[0]]
        outputs[:] = [&self.values[0], self.term(k, ZERO), self.term(k, ZERO_ZERO)]
        self.bernoulli.terms(inputs, outputs, self.size)
        for a in range(self.size):
            if self.is_zero[a]:
                t[<int>LOGLIK, a] = t[<int>MEAN, a] = t[<int>SCALE, a] = 0
                t[<int>MEAN_MEAN, a] = t[<int>MEAN_SCALE, a] = t[<int>SCALE_SCALE, a] = 0
            t[<int>LOGLIK, a] += self.values[a]

    cdef void fill_normal_terms(self, Py_ssize_t k) noexcept nogil:
        cdef const double *inputs[3]
        cdef double *outputs[6]
        cdef int order[6]
        order[:] = [LOGLIK, MEAN, SCALE, MEAN_MEAN, MEAN_SCALE, SCALE_SCALE]
        inputs[:] = [&self.y[0], &self.predictors[0, 0], &self.log_scales[0]]
        for j in range(6):
            outputs[j] = self.term(k, order[j])
        self.kernel.terms(inputs, outputs, self.size)

    cdef void improve_shared(self, double *theta) noexcept nogil:
        cdef Py_ssize_t j, k, a
        self.by_wave[:] = 0
        for k in range(self.count):
            for a in range(self.size):
                self.by_wave[self.waves[a], 0] += self.masses[a, k] * self.term(k, SCALE)[a]
                self.by_wave[self.waves[a], 1] += self.masses[a, k] * self.term(k, SCALE_SCALE)[a]
        for j in range(self.shared):
            slope, curvature = self.by_wave[j, 0], self.by_wave[j, 1]
            theta[self.count * self.own + j] += slope / max(curvature, 2 * fabs(slope), 1e-300)

    cdef void add_information(self, double[:, :, ::1] blocks) noexcept nogil:
        cdef Py_ssize_t k, a, j, place
        Counts.add_information(self, blocks)
        for k in range(self.count):
            for a in range(self.size):
                place, mass = self.own + self.waves[a], self.masses[a, k]
                blocks[k, place, place] += mass * self.term(k, SCALE_SCALE)[a]
                for j in range(self.mean.count):
                    blocks[k, place, j] += mass * self.term(k, MEAN_SCALE)[a] * self.mean.each[j][a]

    cdef void fill_scores(
        self, Py_ssize_t k, Py_ssize_t start, Py_ssize_t count, double *out
    ) noexcept nogil:
        cdef Py_ssize_t i, row
        Counts.fill_scores(self, k, start, count, out)
        out += self.own * BLOCK
        memset(out, 0, self.shared * BLOCK * sizeof(double))
        for i in range(count):
            for row in range(self.bounds[start + i], self.bounds[start + i + 1]):
                out[self.waves[self.atoms[row]] * BLOCK + i] = self.term(k, SCALE)[self.atoms[row]]


cdef class RoundedTwoPart(TwoPart):
    """The normal outcome is rounded to a whole number, and up to 1 from anywhere below."""

    cdef LinkKernels normal

    def __init__(self, count, **arrays):
        super().__init__(count, **arrays)
        self.normal, self.constants = ACTIVE.links["probit"], np.zeros(self.size)

    cdef void fill_normal_terms(self, Py_ssize_t k) noexcept nogil:
        """Carry the interval kernel's derivatives from the cell's ends to the mean and scale."""
        cdef double *cell[<int>INTERVAL_TERMS]
        cdef double *lower = &self.spare[<int>INTERVAL_TERMS, 0]
        cdef double *upper = lower + self.size
        cdef double *width = &self.values[0]
        for a in range(self.size):
            width[a] = exp(-self.log_scales[a])
            upper[a] = (self.y[a] + 0.5 - self.predictors[0, a]) * width[a]
            lower[a] = upper[a] - width[a] if self.y[a] > 1 else -INFINITY
        for j in range(<int>INTERVAL_TERMS):
            cell[j] = &self.spare[j, 0]
        self.normal.fill_terms(lower, upper, cell, self.size)
        for a in range(self.size):
            high, h = upper[a], width[a]
            low = high - h  # where the cell is open, the terms that this multiplies are zero
            below, above = cell[<int>CURVE_LOWER][a], cell[<int>CURVE_UPPER][a]
            shift = cell[<int>SLOPE_LOWER][a] + cell[<int>SLOPE_UPPER][a]
            stretch = cell[<int>SLOPE_LOWER][a] * low + cell[<int>SLOPE_UPPER][a] * high
            self.term(k, LOGLIK)[a] = cell[<int>LOG_MASS][a]
            self.term(k, MEAN)[a], self.term(k, SCALE)[a] = -shift * h, -stretch
            self.term(k, MEAN_MEAN)[a] = (below + above) * h * h
            self.term(k, MEAN_SCALE)[a] = (below * low + above * high - shift) * h
            self.term(k, SCALE_SCALE)[a] = (
                below * low * low + above * high * high + cell[<int>COUPLING][a] * h * h - stretch
            )
