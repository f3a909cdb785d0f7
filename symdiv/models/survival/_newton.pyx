"""Maximise a likelihood by Newton's method, for one subset of the features or for many."""

import numpy as np

cimport numpy as cnp
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport NAN, fabs
from libc.string cimport memcpy, memset
from scipy.linalg.cython_lapack cimport dpotrf, dpotrs

from symdiv.models.survival._likelihood cimport Likelihood

cnp.import_array()


cpdef enum Status:
    """How a fit ended."""

    CONVERGED = 0
    #: The gradient vanished, but so nearly did the curvature: the data may be separated.
    FLAT = 1
    #: The likelihood stopped improving, or the iterations ran out, with no optimum in sight.
    STALLED = 2
    COLLINEAR = 3


cdef enum:
    ITERATIONS = 200
    HALVINGS = 40
    LONG_FIT = 100_000  # the entries of a design past which a fit listens for Ctrl-C

# The share of a feature's variance that the features before it must leave unexplained.
cdef double collinear = 1e-12
COLLINEARITY_TOLERANCE = collinear
# The squared length, in standard errors, of a step that is the last.
cdef double negligible = 1e-12


cdef class Newton:
    """Fits on one likelihood's workspace. Coefficients are in the sample's standardised units."""

    cdef Likelihood model
    cdef double *factor  # the Cholesky factor of the information
    cdef double *spreads  # the diagonal of that of the Gram matrix
    cdef Py_ssize_t *chosen
    cdef double loglik
    cdef int iterations

    def __init__(self, Likelihood model):
        cdef Py_ssize_t p = model.sample.features
        self.model, self.factor = model, model.allocate(p * p + 2 * p)
        self.spreads, self.chosen = self.factor + p * p, <Py_ssize_t *>(self.factor + p * p + p)

    def fit(self):
        """Fit all features. Return the status, coefficients, covariance, likelihood and steps."""
        cdef Py_ssize_t j, p = self.model.sample.features
        cdef int status
        coef, covariance = np.empty(p), np.zeros((p, p))
        cdef double *inverse = <double *>cnp.PyArray_DATA(covariance)

        for j in range(p):
            self.chosen[j], inverse[j * p + j] = j, 1
        with nogil:
            status = self.run(p)
        memcpy(cnp.PyArray_DATA(coef), self.model.coef, p * sizeof(double))
        if status == Status.CONVERGED or status == Status.FLAT:
            self.solve(inverse, p)
            covariance = self.model.covariance(covariance)
        else:
            covariance.fill(NAN)
        return Status(status), coef, covariance, self.loglik, self.iterations

    def fit_subsets(self, const cnp.npy_bool[:, ::1] included):
        """Fit the features that each row of `included` marks, without the GIL.

        Return each fit's status, coefficients (zero for features left out) and log-likelihood.
        """
        cdef Py_ssize_t i, j, size, count = included.shape[0], p = self.model.sample.features
        cdef cnp.int8_t[::1] statuses = np.empty(count, np.int8)
        cdef double[:, ::1] coefs = np.zeros((count, p))
        cdef double[::1] logliks = np.empty(count)

        if included.shape[1] != p:
            raise ValueError(f"included must have a column for each of the {p} features")
        with nogil:
            for i in range(count):
                size = 0
                for j in range(p):
                    if included[i, j]:
                        self.chosen[size] = j
                        size += 1
                statuses[i] = <cnp.int8_t>self.run(size)
                logliks[i] = self.loglik
                for j in range(size):
                    coefs[i, self.chosen[j]] = self.model.coef[j]
        return statuses.base, coefs.base, logliks.base

    cdef int run(self, Py_ssize_t p) except -1 nogil:
        """Fit the first `p` of the chosen features, and return a Status."""
        cdef int small_steps = 0
        cdef bint definite, settled
        cdef double decrement, step, size

        if not self.choose(p):
            return Status.COLLINEAR
        self.loglik = self.evaluate()
        for self.iterations in range(1, ITERATIONS):
            definite = self.factor_information()
            memcpy(self.model.direction, self.model.gradient, p * sizeof(double))
            self.solve(self.model.direction, 1)
            decrement, step, settled = self.model.baseline_decrement, 1, True
            for j in range(p):
                decrement += self.model.gradient[j] * self.model.direction[j]
                size = fabs(self.model.direction[j])
                settled &= size <= 1e-5 * (1 + fabs(self.model.coef[j]))
                step = min(step, (10 + fabs(self.model.coef[j])) / size)

            if fabs(decrement) < negligible:
                if settled and definite:
                    Likelihood.move(self.model, 1)  # the baseline is not reported
                    return Status.FLAT if self.is_flat() else Status.CONVERGED
                # On the way to infinity the gain vanishes but the steps do not.
                small_steps += 1
                if small_steps > 2:
                    break
            self.model.complete_direction()
            if not self.search(step, decrement):
                break
            if self.model.sample.rows * p > LONG_FIT:
                with gil:
                    PyErr_CheckSignals()
        return Status.STALLED

    cdef bint choose(self, Py_ssize_t p) noexcept nogil:
        """Start on the first `p` chosen features, and return whether they are independent."""
        cdef Py_ssize_t j, k, n = self.model.sample.rows, width = self.model.sample.features
        cdef const double *gram = self.model.sample.gram_data

        self.model.size, self.loglik, self.iterations = p, NAN, 0
        for j in range(p):
            self.model.columns[j] = self.model.sample.z + self.chosen[j] * n
            for k in range(j + 1):
                self.factor[j * p + k] = gram[self.chosen[j] * width + self.chosen[k]]
        self.model.restart()
        if not self.cholesky():
            return False
        for j in range(p):
            self.spreads[j] = self.factor[j * p + j]
            total = gram[self.chosen[j] * (width + 1)]
            if not self.spreads[j] * self.spreads[j] > collinear * total:
                return False
        return True

    cdef double evaluate(self) noexcept nogil:
        cdef Py_ssize_t p = self.model.size
        memset(self.model.gradient, 0, p * sizeof(double))
        memset(self.model.information, 0, p * p * sizeof(double))
        return self.model.evaluate()

    cdef bint search(self, double step, double decrement) noexcept nogil:
        """Halve the step until the likelihood gains, up to its rounding error."""
        cdef double trial, noise = 1e-11 * (1 + fabs(self.loglik))
        if not decrement > -negligible:
            return False
        self.model.move(step)
        for _ in range(HALVINGS):
            trial = self.evaluate()
            if trial >= self.loglik + 1e-4 * step * decrement - noise:
                self.loglik = trial
                return True
            step /= 2
            self.model.move(-step)
        return False

    cdef bint factor_information(self) noexcept nogil:
        """Factor the information and return True, or else factor a positive definite stand-in."""
        cdef double ridge = 1e-6
        if self.model.baseline_definite and self.factor_with(0):
            return True
        self.model.use_outer_products = True
        self.evaluate()
        self.model.use_outer_products = False
        while not self.factor_with(ridge) and ridge < 1e10:
            ridge *= 10
        return False

    cdef bint factor_with(self, double ridge) noexcept nogil:
        cdef Py_ssize_t p = self.model.size
        memcpy(self.factor, self.model.information, p * p * sizeof(double))
        for j in range(p):
            self.factor[j * p + j] += ridge * self.spreads[j] * self.spreads[j]
        return self.cholesky()

    cdef bint is_flat(self) noexcept nogil:
        for j in range(self.model.size):
            if self.factor[j * self.model.size + j] < 1e-4 * self.spreads[j]:
                return True
        return False

    cdef bint cholesky(self) noexcept nogil:
        cdef int p = self.model.size, failed = 0
        if p:
            dpotrf("U", &p, self.factor, &p, &failed)  # our lower triangle is LAPACK's upper
        return not failed

    cdef void solve(self, double *vectors, int count) noexcept nogil:
        cdef int p = self.model.size, failed
        if p:
            dpotrs("U", &p, &count, self.factor, &p, vectors, &p, &failed)
