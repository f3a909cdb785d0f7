"""Arrays of distributions, as the log densities that quadrature asks for."""

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY, NAN, exp, expm1, fabs, isnan, log, log1p, sqrt

import numpy as np

from symdiv.kernels._families cimport FamilyKernels

cdef double UNIT = 2.0**-53
cdef double LOG_SMALLEST = -700
# Nearer to an end than this, relative to its size, a rounded point is too far from the true one.
cdef double RESOLUTION = 1e-9


cdef class Law:
    """Distributions with supports from `lower` to `upper`.

    They are `analytic` if they are smooth between landmarks and can be evaluated with more digits.
    A log density that underflowed is below `floor`.
    """

    cdef int evaluate(self, Py_ssize_t i, const Points *x, bint fine, Logs *out) except -1:
        """Evaluate distribution `i`, in double-double arithmetic if `fine`."""
        raise TypeError("a Law needs a density")

    cdef void spread(self, Py_ssize_t i, const Logs *own, int count, double *out) noexcept:
        """After `evaluate`, give √(2 D), where D is Jensen-Shannon's integrand per unit mass."""
        for k in range(count):
            out[k] = 0

    cdef void confine(self, Py_ssize_t i, const Points *x, Logs *out) noexcept:
        """Make the density zero outside the support, and one on a support of a single point."""
        cdef double lower = self.lower[i], upper = self.upper[i]
        for k in range(x.count):
            if (x.anchor[k] - lower) + x.offset[k] < 0 or (x.anchor[k] - upper) + x.offset[k] > 0:
                out.high[k], out.low[k], out.error[k] = -INFINITY, 0, 0
            elif lower == upper:
                out.high[k], out.low[k], out.error[k] = 0, 0, 0

    def log_density(self, const double[:, :] points):
        """Return the log density of each member at its row of points, or NaN where that fails."""
        cdef Points x
        cdef Logs logs
        cdef double[:, ::1] result = np.empty_like(points, order="C")
        for i in range(points.shape[0]):
            for start in range(0, points.shape[1], BLOCK):
                PyErr_CheckSignals()
                x.count = min(points.shape[1] - start, <Py_ssize_t>BLOCK)
                for k in range(x.count):
                    x.anchor[k], x.offset[k] = points[i, start + k], 0
                self.evaluate(i, &x, False, &logs)
                for k in range(x.count):
                    if logs.error[k] > 1e-12 * (1 + fabs(logs.high[k])):
                        self.evaluate(i, &x, True, &logs)
                        break
                for k in range(x.count):
                    value = logs.high[k] + logs.low[k]
                    result[i, start + k] = value if logs.error[k] < INFINITY else NAN
        return result.base


cdef class CatalogLaw(Law):
    """Members of a built-in family. Each row of `table` has the parameters, then a shift."""

    cdef FamilyKernels kernels
    cdef const double[:, ::1] table

    def __init__(self, FamilyKernels kernels not None, table, lower, upper):
        self.kernels, self.table, self.lower, self.upper = kernels, table, lower, upper
        self.analytic, self.floor = True, -1e300

    cdef int evaluate(self, Py_ssize_t i, const Points *x, bint fine, Logs *out) except -1:
        cdef double shift = self.table[i, self.table.shape[1] - 1]
        density = self.kernels.fine_density if fine else self.kernels.rough_density
        density(&self.table[i, 0], shift, x.anchor, x.offset, out.high, out.low, out.error, x.count)
        self.confine(i, x, out)
        return 0


cdef class CallbackLaw(Law):
    """Distributions whose log density at x + shift[i] is `function(i, x)`, in double precision.

    With `gaps`, a zero inside the support is a true zero. Otherwise it is taken for an underflow.
    """

    cdef object function
    cdef const double[:] shift
    cdef bint gaps, discrete

    def __init__(self, function, shift, lower, upper, bint discrete, bint gaps):
        self.function, self.shift, self.lower, self.upper = function, shift, lower, upper
        self.discrete, self.gaps, self.floor = discrete, gaps, LOG_SMALLEST

    cdef int evaluate(self, Py_ssize_t i, const Points *x, bint fine, Logs *out) except -1:
        cdef double[::1] points = np.empty(x.count)
        cdef double shift = self.shift[i], value
        for k in range(x.count):
            points[k] = (x.anchor[k] - shift) + x.offset[k]
        cdef const double[:] values = self.function(i, points.base)
        for k in range(x.count):
            value = values[k] if values[k] < INFINITY else NAN
            if not self.discrete and (x.anchor[k] == self.lower[i] or x.anchor[k] == self.upper[i]):
                if fabs(x.offset[k]) < RESOLUTION * fabs(x.anchor[k] - shift):
                    value = NAN
            if value < LOG_SMALLEST and value > -746 and not self.gaps:
                out.error[k] = exp(-744.4 - value)  # It may be the logarithm of a subnormal.
            elif self.gaps and value == -INFINITY:
                out.error[k] = 0
            else:
                out.error[k] = 4 * UNIT * (2 + fabs(value))
            out.high[k], out.low[k] = value, 0
        self.confine(i, x, out)
        return 0


cdef class MixtureLaw(Law):
    """Mixtures of laws. Each row of `weights` adds up to 1."""

    cdef list components
    cdef const double[:, :] weights
    cdef unsigned char[::1] workspace

    def __init__(self, list components, weights, lower, upper):
        self.components, self.weights, self.lower, self.upper = components, weights, lower, upper
        self.analytic = all([component.analytic for component in components])
        self.floor = max([(<Law?>component).floor for component in components])
        self.workspace = np.empty(len(components) * sizeof(Logs), np.uint8)

    cdef int evaluate(self, Py_ssize_t i, const Points *x, bint fine, Logs *out) except -1:
        cdef Logs *parts = <Logs *>&self.workspace[0]
        for j in range(self.weights.shape[1]):
            PyErr_CheckSignals()
            (<Law>self.components[j]).evaluate(i, x, fine, &parts[j])
        for k in range(x.count):
            self.combine(i, parts, k, out)
        return 0

    cdef void spread(self, Py_ssize_t i, const Logs *own, int count, double *out) noexcept:
        cdef const Logs *parts = <Logs *>&self.workspace[0]
        cdef double gap, total
        for k in range(count):
            total = 0
            for j in range(self.weights.shape[1]):
                if self.weights[i, j] > 0:
                    gap = (parts[j].high[k] - own.high[k]) + (parts[j].low[k] - own.low[k])
                    total += self.weights[i, j] * remainder(-gap, exp(gap), 1)
            out[k] = sqrt(2 * total)

    cdef void combine(self, Py_ssize_t i, const Logs *parts, int k, Logs *out) noexcept:
        """Add densities relative to the largest, so that nearly equal ones keep their digits."""
        cdef double high = -INFINITY, low = 0, total = 0, shortfall = 0, error = 0, gap, share
        cdef bint underflowed = False
        for j in range(self.weights.shape[1]):
            if self.weights[i, j] > 0:
                underflowed |= parts[j].high[k] == -INFINITY and parts[j].error[k] > 0
                if parts[j].high[k] > high or isnan(parts[j].high[k]):
                    high, low = parts[j].high[k], parts[j].low[k]
        if not high > (self.floor + 40 if underflowed else -INFINITY):
            out.high[k], out.low[k] = high if isnan(high) else -INFINITY, 0
            out.error[k] = INFINITY if underflowed else 0
            return
        for j in range(self.weights.shape[1]):
            if self.weights[i, j] > 0:
                gap = (parts[j].high[k] - high) + (parts[j].low[k] - low)
                share = self.weights[i, j] * exp(gap)
                total += share
                shortfall += self.weights[i, j] * expm1(gap)
                error += share * parts[j].error[k] if share else 0
        gap = log1p(shortfall) if total > 0.5 else log(total)
        out.high[k], out.low[k] = high, low + gap
        out.error[k] = error / total + 4 * UNIT * fabs(gap)
