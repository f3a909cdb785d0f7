"""Survival data in the layout that the likelihoods read."""

import numpy as np

cimport numpy as cnp
from libc.float cimport DBL_EPSILON
from libc.math cimport fabs
from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from symdiv.kernels import ACTIVE
from symdiv.kernels._tables cimport Variant

cnp.import_array()


cdef class Sample:
    """Finite features, non-negative times and at least one event, sorted and standardised.

    Rows are in time order, with events before those censored at the same time. Subjects censored
    before the first event say nothing about the features, and are left out.

    Attributes
    ----------
    order : ndarray
        The input row of each sorted row.
    first, deaths : ndarray
        For each distinct event time, the row of its first event and its number of events. `first`
        has one more entry, the number of rows.
    design : ndarray
        The features, one to a row, each shifted by a typical value and divided by its entry in
        `scales`, which puts it within [-1, 1].
    gram : ndarray
        The lower triangle of the design's sums of squares and products about its means.
    """

    def __init__(self, const double[:, :] X, const double[:] time, const cnp.npy_bool[:] event):
        self.sort(time, event)
        self.standardise(X)
        self.multiply()

    @property
    def first(self):
        return np.asarray(self._first)[:self.times + 1]

    @property
    def deaths(self):
        return np.asarray(self._deaths)[:self.times]

    cdef sort(self, const double[:] time, const cnp.npy_bool[:] event):
        cdef Py_ssize_t i, skipped = 0, n = time.shape[0]
        cdef uint64_t bits
        cdef uint64_t[::1] keys = np.empty(n, np.uint64)

        # Non-negative doubles sort as their bits do, and the sign's place can hold the censoring.
        for i in range(n):
            memcpy(&bits, &time[i], sizeof(bits))
            keys[i] = bits << 1 | (not event[i])
            self.events += event[i] != 0
        order = keys.base.argsort()
        cdef const cnp.intp_t[::1] source = order
        while keys[source[skipped]] & 1:
            skipped += 1

        self.order, self.rows = order[skipped:], n - skipped
        self._first = np.empty(self.events + 1, np.intc)
        self._deaths = np.zeros(self.events, np.intc)
        bits = 1
        for i in range(self.rows):
            if not keys[source[skipped + i]] & 1:
                if keys[source[skipped + i]] != bits:
                    bits = keys[source[skipped + i]]
                    self._first[self.times] = i
                    self.times += 1
                self._deaths[self.times - 1] += 1
        self._first[self.times] = self.rows

    cdef standardise(self, const double[:, :] X):
        cdef Py_ssize_t i, j, n = self.rows, p = X.shape[1]
        cdef const cnp.intp_t[::1] source = self.order
        cdef double a, b, c, centre, spread
        cdef double *column

        self.features, self.design, self.scales = p, np.empty((p, n)), np.ones(p)
        self.z = <double *>cnp.PyArray_DATA(self.design)
        cdef double *scales = <double *>cnp.PyArray_DATA(self.scales)
        with nogil:
            for i in range(n):
                for j in range(p):
                    self.z[j * n + i] = X[source[i], j]
            for j in range(p):
                # A median, since one gross outlier would drag the mean far from every other value.
                column = self.z + j * n
                a, b, c = column[n // 4], column[n // 2], column[3 * n // 4]
                centre, spread = max(min(a, b), min(max(a, b), c)), 0
                for i in range(n):
                    spread = max(spread, fabs(column[i] - centre))
                a = 0  # values that differ only by rounding are a constant
                if spread > 8 * DBL_EPSILON * fabs(centre):
                    scales[j], a = spread, 1 / spread
                for i in range(n):
                    column[i] = (column[i] - centre) * a

    cdef multiply(self):
        cdef Py_ssize_t i, j, start = 0, count, p = self.features
        cdef Variant variant = ACTIVE
        cdef double ones[BLOCK]
        pointers, totals = np.empty(p, np.intp), np.zeros(p)
        cdef const double **block = <const double **>cnp.PyArray_DATA(pointers)
        cdef double *sums = <double *>cnp.PyArray_DATA(totals)

        self.gram = np.zeros((p, p))
        self.gram_data = <double *>cnp.PyArray_DATA(self.gram)
        for i in range(BLOCK):
            ones[i] = 1
        while start < self.rows:
            count = min(self.rows - start, <Py_ssize_t>BLOCK)
            for j in range(p):
                block[j] = self.z + j * self.rows + start
            variant.columns.gram(block, ones, p, count, self.gram_data)
            variant.columns.project(block, ones, p, count, sums)
            start += count
        for i in range(p):
            for j in range(i + 1):
                self.gram_data[i * p + j] -= sums[i] * sums[j] / self.rows
