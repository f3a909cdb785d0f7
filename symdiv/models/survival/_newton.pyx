"""Maximise a likelihood by Newton's method, for one subset of the features or for many."""

import numpy as np

cimport cython
cimport numpy as cnp
from libc.math cimport INFINITY, NAN, fabs, sqrt
from libc.string cimport memcpy
from scipy.linalg.cython_blas cimport dsyrk, dtrsm
from scipy.linalg.cython_lapack cimport dpotrf, dpotrs

from symdiv.models.survival._likelihood cimport IGNORE, RECORD, REPLAY, Likelihood, Memo
from symdiv.models.survival._sample cimport BLOCK, listen

cnp.import_array()

include "_ascent.pxi"

# The squared length, in standard errors, of the last step of a fit in a screen. The error that such
# a step leaves is about its squared length.
cdef double screening = 1e-7


@cython.final
cdef class Newton(Ascent):
    """Fits of all the features, of subsets of them, or of one more at a time."""

    def fit(self, features=None):
        """Fit the features at some places, in increasing order, or else all of them.

        Return the status, coefficients, covariance, log-likelihood and number of steps.
        """
        cdef Py_ssize_t j, p = self.model.sample.features
        cdef int status
        if features is not None:
            features = np.arange(p)[features]
            p = len(features)
        for j in range(p):
            self.chosen[j] = j if features is None else features[j]
        with nogil:
            status = self.run(p, NULL)
            if status <= Status.FLAT:
                self.model.finish()
        coef = np.empty(p)
        memcpy(cnp.PyArray_DATA(coef), self.model.coef, p * sizeof(double))
        covariance = self.covariance() if status <= Status.FLAT else np.full((p, p), NAN)
        return Status(status), coef, covariance, self.loglik, self.iterations

    def baseline(self):
        """Return h at each of the sample's knots, for the last `fit` if that converged."""
        levels = np.empty(self.model.knots)
        self.copy_levels(<double *>cnp.PyArray_DATA(levels))
        return levels

    def fit_subsets(self, const cnp.npy_bool[:, ::1] included, bint baselines=False):
        """Fit the features that each row of `included` marks, without the GIL.

        Return each fit's status, coefficients (zero for features left out) and log-likelihood, and
        if asked its baseline. Where there is only one optimum, a fit starts from the one before.
        """
        cdef Py_ssize_t i, j, size, count = included.shape[0], p = self.model.sample.features
        cdef cnp.int8_t[::1] statuses = np.empty(count, np.int8)
        cdef double[:, ::1] coefs = np.zeros((count, p))
        cdef double[:, ::1] levels = np.full((count * baselines, self.model.knots), NAN)
        cdef double[::1] logliks = np.empty(count)
        cdef bint warm

        if included.shape[1] != p:
            raise ValueError(f"included must have a column for each of the {p} features")
        with nogil:
            for i in range(count):
                size = 0
                for j in range(p):
                    if included[i, j]:
                        self.chosen[size] = j
                        size += 1
                warm = i and statuses[i - 1] == Status.CONVERGED
                statuses[i] = <cnp.int8_t>self.run(size, &coefs[i - 1, 0] if warm else NULL)
                logliks[i] = self.loglik
                for j in range(size):
                    coefs[i, self.chosen[j]] = self.model.coef[j]
                if baselines and statuses[i] <= Status.FLAT:
                    self.model.finish()
                    self.copy_levels(&levels[i, 0])
        return (statuses.base, coefs.base, logliks.base, levels.base)[:3 + baselines]

    def fit_additions(self, Py_ssize_t fixed):
        """Fit the first `fixed` features, and then those with each later feature in turn.

        Return each addition's status, coefficient, variance and log-likelihood, and then the
        log-likelihood without any.
        """
        cdef Py_ssize_t i, p = self.model.sample.features, count = p - fixed
        cdef cnp.int8_t[::1] statuses = np.empty(count, np.int8)
        cdef double[:, ::1] found = np.full((3, count), NAN)
        cdef double[::1] start = np.zeros(p + 1), levels = np.empty(self.model.knots)
        cdef size_t width = self.model.knots * sizeof(double)
        cdef double base, pivot
        cdef bint warm, plain = type(self.model).covariance is Likelihood.covariance

        with nogil:
            for i in range(fixed):
                self.chosen[i] = i
            warm, base = self.run(fixed, NULL) == Status.CONVERGED, self.loglik
            memcpy(&start[0], self.model.coef, fixed * sizeof(double))
            memcpy(&levels[0], self.model.levels, width)
            self.memo = RECORD
            if self.model.concave and not (self.model.kinked or self.model.barred):
                self.tolerance = screening
            for i in range(count):
                self.chosen[fixed] = fixed + i
                memcpy(self.model.levels, &levels[0], width)
                statuses[i] = <cnp.int8_t>self.run(fixed + 1, &start[0] if warm else NULL)
                if statuses[i] <= Status.FLAT:
                    pivot = self.factor[fixed * (fixed + 2)]
                    found[0, i], found[2, i] = self.model.coef[fixed], self.loglik
                    found[1, i] = 1 / (pivot * pivot * self.model.sample.weight_scale)
                    if not plain:
                        with gil:
                            found[1, i] = self.covariance()[fixed, fixed]
        self.tolerance, self.memo = negligible, IGNORE
        return statuses.base, *found.base, base
