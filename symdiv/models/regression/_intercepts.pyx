"""Integrate a normal random intercept out of each group, with as many nodes as the group needs.

The predictor is η + σu for a standard normal u, whose log posterior h is concave. Integration by
parts gives E[h'] = 0 and E[(u - mode) h'] = -1, and a rule is accepted once it reproduces both.
Gauss-Hermite rules, centred and scaled at the mode, come first. They converge slowly where all of a
group's trials fail, which cuts its posterior off at a cliff, so trapezoidal rules follow.

Derivatives are posterior moments (Fisher's and Louis's identities), taken with the nodes moving as
the posterior does. With fixed nodes, a group of millions of trials would give its information as
the difference of two huge numbers.
"""

import numpy as np
from numpy.polynomial.hermite_e import hermegauss

from libc.float cimport DBL_EPSILON
from libc.math cimport INFINITY, NAN, exp, fabs, log, pi, sqrt
from libc.string cimport memset

from symdiv.models._algebra cimport add, dot
from symdiv.models._likelihoods cimport RowLikelihood
from symdiv.models._optimiser cimport Objective

cdef enum:
    FEW = 16
    MANY = 40
    COARSEST = 64
    FINEST = 8192

cdef double tolerance = 1e-9
cdef double depth = 32  # the fall in h at which a trapezoidal rule ends

# For each Gauss-Hermite rule in turn: nodes, and the logs of weights for a function over √(2π).
cdef double[:, ::1] hermite = np.hstack(
    [[z, np.log(w / w.sum()) + z * z / 2] for z, w in map(hermegauss, (FEW, MANY))]
)


cdef class RandomIntercepts(Objective):
    """The log-likelihood, less its constant, of rows that are in order of their groups.

    The parameters are the coefficients of the columns of `design`, and then σ.
    """

    cdef RowLikelihood likelihood
    cdef const double[::1] y, trials, offset, weights
    cdef const double[:, ::1] design
    cdef const Py_ssize_t[::1] starts
    cdef double[::1] eta, curves, drift, moved, score
    cdef double[:, ::1] work, pulls
    cdef readonly bint exact  # whether every rule was accepted in the last evaluation

    # The group in hand.
    cdef Py_ssize_t first, stop, count
    cdef double sd, mode, precision
    cdef double *u
    cdef double *shares
    cdef double *slopes
    cdef double *bends

    def __init__(
        self, RowLikelihood likelihood not None, y, trials, design, offset, starts, weights
    ):
        self.likelihood, self.y, self.trials, self.offset = likelihood, y, trials, offset
        self.design, self.starts, self.weights = design, starts, weights
        self.size = self.design.shape[1] + 1
        self.eta, self.curves = np.empty((2, len(y)))
        self.drift, self.moved, self.score = np.empty((3, self.size))
        self.work, self.pulls = np.empty((10, FINEST)), np.empty((self.size, FINEST))
        self.u, self.shares = &self.work[6, 0], &self.work[7, 0]
        self.slopes, self.bends = &self.work[8, 0], &self.work[9, 0]

    def values(self, const double[::1] theta, const double[:, ::1] outcomes):
        """Return each group's value, for each row of `outcomes`."""
        cdef double[:, ::1] values = np.empty((outcomes.shape[0], self.weights.shape[0]))
        with nogil:
            self.predict(&theta[0])
            for k in range(outcomes.shape[0]):
                for g in range(values.shape[1]):
                    values[k, g] = self.integrate(g, &outcomes[k, 0])
        self.raise_if_stopped()
        return values.base

    def describe(self, const double[::1] theta):
        """Return each group's most probable intercept, and the gradient of its value."""
        cdef double[::1] modes = np.empty(self.weights.shape[0])
        cdef double[:, ::1] scores = np.empty((modes.shape[0], self.size))
        cdef double[::1] ignored = np.zeros(self.size * self.size)
        with nogil:
            self.predict(&theta[0])
            for g in range(modes.shape[0]):
                self.integrate(g, &self.y[0])
                self.differentiate(0, &ignored[0])
                modes[g] = self.sd * self.mode
                scores[g, :] = self.score
        self.raise_if_stopped()
        return modes.base, scores.base

    cdef double evaluate(self, const double *x, double *gradient, double *information) noexcept nogil:
        cdef double weight, term, total, value = 0, lost = 0
        self.predict(x)
        for g in range(self.weights.shape[0]):
            if weight := self.weights[g]:
                term = weight * self.integrate(g, &self.y[0]) - lost  # Kahan's sum
                total = value + term
                value, lost = total, (total - value) - term
                self.differentiate(weight, information)
                for j in range(self.size):
                    gradient[j] += weight * self.score[j]
        return value

    cdef void predict(self, const double *x) noexcept nogil:
        self.sd, self.exact = x[self.size - 1], True
        for i in range(self.eta.shape[0]):
            self.eta[i] = self.offset[i] + dot(&self.design[i, 0], x, self.size - 1)

    cdef void apply(self, const double *y, const double *trials, Py_ssize_t count) noexcept nogil:
        """From predictors in work[0], put the values, slopes and curvatures in work[1:4]."""
        cdef const double *inputs[3]
        cdef double *terms[3]
        inputs[0], inputs[1], inputs[2] = y, &self.work[0, 0], trials
        terms[0], terms[1], terms[2] = &self.work[1, 0], &self.work[2, 0], &self.work[3, 0]
        self.likelihood.terms(inputs, terms, count)

    cdef void at_nodes(self, const double *y, Py_ssize_t i) noexcept nogil:
        """Evaluate one row at every node."""
        for k in range(self.count):
            self.work[0, k] = self.eta[i] + self.sd * self.u[k]
            self.work[4, k], self.work[5, k] = y[i], self.trials[i]
        self.apply(&self.work[4, 0], &self.work[5, 0], self.count)

    cdef (double, double, double) at_point(self, const double *y, double u) noexcept nogil:
        """Return h, h' and -h'' at one point, and keep each row's curvature."""
        cdef Py_ssize_t count, start = self.first
        cdef double value = 0, slope = 0, curve = 0
        while start < self.stop:
            count = min(self.stop - start, <Py_ssize_t>FINEST)
            for i in range(count):
                self.work[0, i] = self.eta[start + i] + self.sd * u
            self.apply(y + start, &self.trials[start], count)
            for i in range(count):
                value += self.work[1, i]
                slope += self.work[2, i]
                curve += self.work[3, i]
                self.curves[start + i] = self.work[3, i]
            start += count
        return value - u * u / 2, self.sd * slope - u, 1 + self.sd * self.sd * curve

    cdef double find_mode(self, const double *y) noexcept nogil:
        """Take Newton steps within a bracket, and return the height of the mode."""
        cdef double height = NAN, slope, step, u = 0, low = -INFINITY, high = INFINITY
        cdef double reach = 2 / fabs(self.sd)
        for _ in range(400):
            height, slope, self.precision = self.at_point(y, u)
            step = slope / self.precision
            self.mode = u + step
            if not step * slope > 1e-10:
                break
            low, high = (u, high) if step > 0 else (low, u)
            u += min(max(step, -reach), reach)
            if not low < u < high:
                u = (low + high) / 2
        return height

    cdef double find_end(self, const double *y, double floor, double side) noexcept nogil:
        """Return a point just past where h falls to `floor`. Since -h'' ≥ 1, that is not far."""
        cdef double middle, near = 0.01 / sqrt(self.precision), far = sqrt(2 * depth)
        while far > 1.02 * near:
            middle = sqrt(near * far)
            if self.at_point(y, self.mode + side * middle)[0] > floor:
                near = middle
            else:
                far = middle
        return self.mode + side * far

    cdef double integrate(self, Py_ssize_t g, const double *y) noexcept nogil:
        """Return a group's value, and leave its nodes and their posterior shares."""
        cdef double value, error, low, high, height, width, allowed
        cdef Py_ssize_t start
        if self.must_stop(0):
            return NAN
        self.first, self.stop = self.starts[g], self.starts[g + 1]
        height = self.find_mode(y)
        width, allowed = 1 / sqrt(self.precision), tolerance + 16 * DBL_EPSILON * fabs(height)
        for rule in range(2):
            start, self.count = FEW * rule, MANY if rule else FEW
            for k in range(self.count):
                self.u[k] = self.mode + width * hermite[0, start + k]
                self.shares[k] = hermite[1, start + k]
            value, error = self.add_up(y)
            if not error > allowed:
                return value + log(width)

        low, high = self.find_end(y, height - depth, -1), self.find_end(y, height - depth, 1)
        self.at_point(y, self.mode)
        self.count = COARSEST
        while True:
            width = (high - low) / (self.count - 1)
            for k in range(self.count):
                self.u[k], self.shares[k] = low + k * width, 0
            value, error = self.add_up(y)
            if not error > allowed or self.count == FINEST:
                self.exact &= error <= allowed
                return value + log(width / sqrt(2 * pi))
            self.count *= 2

    cdef (double, double) add_up(self, const double *y) noexcept nogil:
        """Turn log weights into shares. Return the log of the integral, and the identities' error."""
        cdef Py_ssize_t k, count = self.count
        cdef double pull, top = -INFINITY, total = 0, first = 0, second = 0, spread = 0
        for k in range(count):
            self.shares[k] -= self.u[k] * self.u[k] / 2
            self.slopes[k] = self.bends[k] = 0
        for i in range(self.first, self.stop):
            if self.must_stop(100.0 * count):
                return NAN, NAN
            self.at_nodes(y, i)
            for k in range(count):
                self.shares[k] += self.work[1, k]
                self.slopes[k] += self.work[2, k]
                self.bends[k] += self.work[3, k]
        for k in range(count):
            top = max(top, self.shares[k])
        for k in range(count):
            self.shares[k] = exp(self.shares[k] - top)
            total += self.shares[k]
        for k in range(count):
            self.shares[k] /= total
            if not self.shares[k]:  # its terms may have overflowed
                self.slopes[k] = self.bends[k] = 0
            pull = self.shares[k] * (self.sd * self.slopes[k] - self.u[k])
            first += pull
            second += pull * (self.u[k] - self.mode)
            spread += self.shares[k] * (self.u[k] - self.mode) ** 2
        return top + log(total), fabs(first) * sqrt(spread) + fabs(second + 1)

    cdef void differentiate(self, double weight, double *information) noexcept nogil:
        """Set the score of the group in hand, and add its information."""
        cdef Py_ssize_t i, j, k, size = self.size, p = size - 1, count = self.count
        cdef double u, lever, bend, levered, gain, shrink, curve = 0, mixed = 0, own = 0
        cdef double *last = information + p * size
        if self.must_stop(0):
            return

        # As the parameters change, u moves by `drift` for each coefficient, and shrinks with σ.
        memset(&self.drift[0], 0, size * sizeof(double))
        for i in range(self.first, self.stop):
            curve += self.curves[i]
            add(self.curves[i], &self.design[i, 0], p, &self.drift[0])
        self.precision = 1 + self.sd * self.sd * curve
        gain = curve / self.precision
        shrink = self.sd * gain
        for j in range(p):
            self.drift[j] *= -self.sd / self.precision
            for k in range(count):
                self.pulls[j, k] = -self.u[k] * self.drift[j]
        for k in range(count):
            u, lever = self.u[k], self.u[k] / self.precision
            self.pulls[p, k] = self.slopes[k] * lever + shrink * (u * u - 1)
            mixed += self.shares[k] * (self.slopes[k] / self.precision + 2 * shrink * u)
            own += self.shares[k] * (
                (self.bends[k] * lever + self.slopes[k] * shrink) * lever
                + u * u * (2 * shrink * shrink + gain) - gain
            )
        last[p] += weight * own
        add(-weight * mixed, &self.drift[0], p, last)

        for i in range(self.first, self.stop):
            if self.must_stop((100.0 + p) * count + p * p):
                return
            self.at_nodes(&self.y[0], i)
            bend = levered = 0
            for k in range(count):
                if self.shares[k]:
                    bend += self.shares[k] * self.work[3, k]
                    levered += self.shares[k] * self.work[3, k] * self.u[k]
                else:
                    self.work[2, k] = 0
            for j in range(p):
                self.moved[j] = self.design[i, j] + self.sd * self.drift[j]
                add(self.moved[j], &self.work[2, 0], count, &self.pulls[j, 0])
                add(weight * bend * self.moved[j], &self.moved[0], j + 1, information + j * size)
            add(weight * levered / self.precision, &self.moved[0], p, last)

        for j in range(size):
            self.score[j] = dot(&self.pulls[j, 0], self.shares, count)
            for k in range(count):
                self.pulls[j, k] -= self.score[j]
                self.work[0, k] = self.pulls[j, k] * self.shares[k]
            for i in range(j + 1):
                information[j * size + i] += weight * (
                    self.drift[j] * self.drift[i] - dot(&self.work[0, 0], &self.pulls[i, 0], count)
                )
