"""Survival data in the layout that the likelihoods read."""

import numpy as np

cimport numpy as cnp
from libc.float cimport DBL_EPSILON
from libc.math cimport INFINITY, fabs
from libc.stdint cimport uint64_t
from libc.string cimport memcpy, memset

from symdiv.kernels import ACTIVE
from symdiv.kernels._tables cimport Variant
from symdiv.models.survival.knots import Knots

cnp.import_array()


cdef class Sample:
    """Finite features and their outcome, sorted and standardised.

    Rows are in order of stratum and time, with events before those censored at the same time.
    Subjects who are at risk at no event time say nothing about the features, and are left out.
    Given a `grid`, the rows are its pieces instead, and there are no risk sets.

    Attributes
    ----------
    knots : Knots
        Where the baseline may rise. Event time k is knot k + 1.
    order : ndarray
        The input row of each sorted row.
    entries : ndarray or None
        Under left truncation, the first event time at which each row is at risk.
    design : ndarray
        The features, one to a row, each less its entry in `centres` and divided by that in
        `scales`, which puts it within [-1, 1].
    gram : ndarray
        The lower triangle of the design's sums of squares and products about its strata's means.
    weights, offset : ndarray or None
        Those of the sorted rows, divided by `weight_scale` and less `offset_centre`.
    """

    # For each event time, `_first` has the row of its first event and `_deaths` their number, and
    # `_opens` says whether it is the first of its stratum. `_first` and `_opens` have an end mark.

    def __init__(self, const double[:, :] X, outcome, grid=None):
        self.outcome, self.grid, self.weight_scale = outcome, grid, outcome.mean_weight
        if grid is None:
            self.sort()
            if outcome.weights is not None:
                self.weights = outcome.weights[self.order] / self.weight_scale
        else:
            self.knots, self.order, self.rows = grid.knots, grid.pieces.rows, len(grid.pieces.rows)
            self.weights = grid.pieces.weights / self.weight_scale
        if outcome.offset is not None:
            self.offset = outcome.offset[self.order]
            self.offset_centre = np.median(self.offset)
            self.offset -= self.offset_centre
        self.standardise(X)
        self.multiply()

    def narrowed(self, features):
        """Return the sample with only some of its features, in increasing order."""
        cdef Sample some = Sample.__new__(Sample)
        some.outcome, some.grid, some.knots = self.outcome, self.grid, self.knots
        some.rows, some.times, some.events = self.rows, self.times, self.events
        some.order, some.entries = self.order, self.entries
        some.weights, some.weight_scale = self.weights, self.weight_scale
        some.offset, some.offset_centre = self.offset, self.offset_centre
        if self.grid is None:
            some._first, some._deaths, some._opens = self._first, self._deaths, self._opens
        some.features, some.design = len(features), self.design[features]
        some.centres, some.scales = self.centres[features], self.scales[features]
        some.gram = self.gram[features].take(features, axis=1)
        some.z = <double *>cnp.PyArray_DATA(some.design)
        some.gram_data = <double *>cnp.PyArray_DATA(some.gram)
        return some

    cdef sort(self):
        outcome = self.outcome
        cdef const double[:] time = outcome.time, entry = outcome.entry
        cdef const cnp.npy_bool[:] event = outcome.event
        cdef const cnp.intp_t[:] strata = outcome.strata
        cdef cnp.intp_t[::1] order = outcome.sorted_rows(sort_keys(time, event))
        cdef Py_ssize_t i, row, stratum = 0, k = 0, n = order.shape[0]
        cdef double latest = INFINITY  # the stratum's last event time, once it has one
        cdef double[::1] times = np.empty(n + 1)

        self._first, self._deaths = np.empty(n + 1, np.intc), np.empty(n, np.intc)
        self._opens = np.empty(n + 1, bool)
        for i in range(n):
            row = order[i]
            if strata is not None and strata[row] != stratum:
                stratum, latest = strata[row], INFINITY
            if event[row]:
                if time[row] != latest:
                    self._first[k], self._deaths[k] = self.rows, 0
                    self._opens[k] = latest == INFINITY
                    k += 1
                    times[k] = latest = time[row]
                self._deaths[k - 1] += 1
                self.events += 1
            elif latest == INFINITY or (entry is not None and entry[row] >= latest):
                continue
            order[self.rows] = row
            self.rows += 1
        self.times, self.order = k, order.base[:self.rows]
        self._first[k], self._opens[k], times[0] = self.rows, True, -INFINITY

        codes = None
        if strata is not None:
            codes = np.append(-1, outcome.strata[self.order[self._first.base[:k]]])
        self.knots = Knots(times.base[:k + 1], codes)
        if entry is not None:
            kept = outcome.take(self.order)
            self.entries = self.knots.passed(kept.entry, kept.strata)

    cdef standardise(self, const double[:, :] X):
        cdef Py_ssize_t i, j, start, n = self.rows, p = X.shape[1]
        cdef const cnp.intp_t[::1] source = self.order
        cdef double a, b, c, centre, spread, work = 0
        cdef double *column

        self.features, self.design = p, np.empty((p, n))
        self.centres, self.scales = np.empty(p), np.empty(p)
        self.z = <double *>cnp.PyArray_DATA(self.design)
        cdef double *centres = <double *>cnp.PyArray_DATA(self.centres)
        cdef double *scales = <double *>cnp.PyArray_DATA(self.scales)
        with nogil:
            if X.strides[0] > X.strides[1]:
                for start in range(0, n, 64):  # many rows at once, so that cache misses overlap
                    for j in range(p):
                        for i in range(start, min(start + 64, n)):
                            self.z[j * n + i] = X[source[i], j]
                    listen(&work, 640 * p)
            for j in range(p):
                column = self.z + j * n
                if X.strides[0] <= X.strides[1]:
                    for i in range(n):
                        column[i] = X[source[i], j]
                # A median, since one gross outlier would drag the mean far from every other value.
                a, b, c = column[n // 4], column[n // 2], column[3 * n // 4]
                centre = max(min(a, b), min(max(a, b), c))
                a = b = fabs(column[n - 1] - centre)
                for i in range(n // 2):  # two maxima do not wait for each other
                    a = max(a, fabs(column[2 * i] - centre))
                    b = max(b, fabs(column[2 * i + 1] - centre))
                spread = max(a, b)
                centres[j], scales[j], a = centre, 1, 0
                if spread > 8 * DBL_EPSILON * fabs(centre):  # else it varies only by rounding
                    scales[j], a = spread, 1 / spread
                for i in range(n):
                    column[i] = (column[i] - centre) * a
                listen(&work, n)

    cdef multiply(self):
        cdef Py_ssize_t i, j, k, start = 0, count, size, p = self.features
        cdef Variant variant = ACTIVE
        cdef double ones[BLOCK]
        cdef double work = 0
        pointers, totals, stops = np.empty(p, np.intp), np.empty(2 * p), [self.rows]
        cdef const double **block = <const double **>cnp.PyArray_DATA(pointers)
        cdef double *sums = <double *>cnp.PyArray_DATA(totals)
        cdef double *between = sums + p  # the part of each sum of squares that the means explain

        self.gram = np.zeros((p, p))
        self.gram_data = <double *>cnp.PyArray_DATA(self.gram)
        memset(between, 0, p * sizeof(double))
        for i in range(BLOCK):
            ones[i] = 1
        if self.outcome.strata is not None:
            stops[:0] = (1 + np.flatnonzero(np.diff(self.outcome.strata[self.order]))).tolist()
        for k in stops:
            size = k - start
            memset(sums, 0, p * sizeof(double))
            while start < k:
                count = min(k - start, <Py_ssize_t>BLOCK)
                for j in range(p):
                    block[j] = self.z + j * self.rows + start
                variant.columns.gram(block, ones, p, count, self.gram_data)
                variant.columns.project(block, ones, p, count, sums)
                start += count
                listen(&work, count * p * p)
            for i in range(p):
                between[i] += sums[i] * sums[i] / size
                for j in range(i + 1):
                    self.gram_data[i * p + j] -= sums[i] * sums[j] / size
        for i in range(p):
            if self.gram_data[i * (p + 1)] < 1e-11 * between[i]:
                self.gram_data[i * (p + 1)] = 0  # it is constant within strata, up to rounding


cdef sort_keys(const double[:] time, const cnp.npy_bool[:] event):
    """Return integers that sort by time, with events before those censored at the same time."""
    cdef uint64_t bits
    cdef uint64_t[::1] keys = np.empty(time.shape[0], np.uint64)

    # Non-negative doubles sort as their bits do, and the sign's place can hold the censoring.
    for i in range(time.shape[0]):
        if time[i] < 0:
            return 2 * np.unique(time, return_inverse=True)[1] + ~np.asarray(event)
        memcpy(&bits, &time[i], sizeof(bits))
        keys[i] = bits << 1 | (not event[i])
    return keys.base
