"""Cox's partial likelihood, with Efron's treatment of ties."""

import numpy as np

cimport cython
from libc.math cimport INFINITY, exp, fabs, log
from libc.string cimport memset

from symdiv.models.survival._likelihood cimport PartialLikelihood
from symdiv.models.survival._sample cimport BLOCK, Sample, listen

cdef enum:
    STRIDE = BLOCK + 8
    STEADY = 100  # below this |η|, the squares of risks and of their inverses are far from overflow

ctypedef struct Time:
    double top  # the η that its risks are relative to
    double hazard  # the exposure that it adds to those who survive it
    double tied_hazard  # and to those who do not
    double log_total  # the mean log of its risk sets' totals
    Py_ssize_t staying  # under truncation, how many are at risk both at it and at the time before
    Py_ssize_t rebuilt  # whether the sums of the time before started afresh


@cython.final
cdef class CoxLikelihood(PartialLikelihood):
    """Risk-set sums run backwards in time, and each row's exposure forwards: O(n p²) in all.

    If any η is extreme, the risks at each event time are relative to the largest so far. Truncated
    rows are subtracted from the sums, which start afresh before that can cancel many digits.
    """

    cdef double *eta
    cdef double *risks
    cdef double *expected  # each row's expected number of events
    cdef Time *times
    cdef const Py_ssize_t[::1] entries
    cdef bint truncated, steady
    cdef double top, total, peak  # `peak` is the largest total since the sums started
    # For each feature:
    cdef double *totals
    cdef double *tied_totals
    cdef double *means  # risk-set means that wait to enter the information, BLOCK to a column
    cdef const double **mean_columns
    cdef Py_ssize_t waiting
    cdef double[BLOCK] mean_weights

    def __init__(self, Sample sample):
        super().__init__(sample)
        cdef Py_ssize_t j, k, p = sample.features
        self.concave, self.truncated = True, sample.entries is not None
        self.eta, self.risks = self.allocate(sample.rows), self.allocate(sample.rows)
        self.expected = self.allocate(sample.rows) if self.truncated else self.risks
        self.times = <Time *>self.allocate(sample.times * sizeof(Time) // sizeof(double))
        self.totals, self.tied_totals = self.allocate(p), self.allocate(p)
        self.means = self.allocate(p * STRIDE)
        self.mean_columns = <const double **>self.allocate(p)
        for j in range(p):
            self.mean_columns[j] = self.means + j * STRIDE
        if self.truncated:
            self.entries = sample.entries
            for k in range(sample.times):
                self.times[k].staying = self.arrived[k] - sample._first[k]

    def weight_slopes(self, coef):
        cdef Py_ssize_t i, k, first
        cdef double[::1] slopes = np.zeros(self.sample.rows)
        self.place(coef)
        with nogil:
            self.find_risks()
            self.sum_risk_sets(0)
            self.sum_exposures()
            for k in range(self.sample.times):
                first = self.sample._first[k]
                for i in range(first, first + self.sample._deaths[k]):
                    slopes[i] = self.eta[i] - self.times[k].top - self.times[k].log_total
            for i in range(self.sample.rows):
                slopes[i] -= self.expected[i]
        return slopes.base

    cdef double evaluate(self) except? -1 nogil:
        cdef Py_ssize_t i, k
        cdef double *residuals = self.eta

        self.find_risks()
        cdef double loglik = self.sum_risk_sets(self.size)
        self.sum_exposures()
        for i in range(self.sample.rows):
            residuals[i] = -self.expected[i]
        for k in range(self.sample.times):
            for i in range(self.sample._first[k], self.sample._first[k] + self.sample._deaths[k]):
                residuals[i] += 1
        self.add_rows(residuals, self.expected)
        return loglik

    cdef void finish(self) noexcept nogil:
        cdef double hazard = 0, top = 0  # the cumulative hazard is hazard / exp(top)
        cdef Time time
        for k in range(self.sample.times):
            time = self.times[k]
            if self.sample._opens[k]:
                hazard, top = 0, time.top
            elif time.top < top:
                hazard, top = hazard * exp(time.top - top), time.top
            hazard += time.hazard if time.top == top else time.hazard * exp(top - time.top)
            self.levels[k + 1] = log(hazard) - top

    cdef void find_risks(self) noexcept nogil:
        """Find each η and, unless one is extreme, each risk."""
        cdef Py_ssize_t i, n = self.sample.rows
        cdef double *eta = self.eta
        cdef double *risks = self.risks
        cdef int extreme = 0

        self.predict(0, n, eta)
        for i in range(n):
            extreme |= not fabs(eta[i]) < STEADY
        self.steady = not extreme
        for i in range(n if self.steady else 0):
            risks[i] = exp(eta[i])

    cdef double sum_risk_sets(self, Py_ssize_t p) except? -1 nogil:
        """Return the log-likelihood, and subtract the outer products of `p` risk-set means."""
        cdef Py_ssize_t i, j, k, first, stop
        cdef double loglik = 0, product = 1, inverse, weight
        cdef const double *totals = self.totals
        cdef double *means
        cdef Time *time

        for k in range(self.sample.times - 1, -1, -1):
            first, stop, time = self.sample._first[k], self.sample._first[k + 1], &self.times[k]
            if self.sample._opens[k + 1]:
                self.clear(p)
            elif self.truncated:
                self.depart(k + 1, p)
            if not self.steady:
                self.make_room(first, stop, p)
                for i in range(first, stop):
                    self.risks[i] = exp(self.eta[i] - self.top)
            for i in range(first, stop):
                self.total += self.add_row(i, self.risks[i], self.totals, p)

            weight, inverse = self.event_weights[k], 1 / self.total
            means = self.means + self.waiting
            for j in range(p):
                means[j * STRIDE] = totals[j]
            self.hold(weight * inverse * inverse, p)
            time.top, time.hazard, time.tied_hazard = self.top, weight * inverse, weight * inverse
            if self.sample._deaths[k] > 1 or self.weights != NULL or not p:
                loglik += self.break_tie(k, p)
            else:  # the usual case, in which many events can share one logarithm
                loglik += self.eta[first] - self.top
                product *= inverse
                if not 1e-200 < product < 1e200:
                    loglik, product = loglik + log(product), 1
        self.flush_means(p)
        return loglik + log(product)

    cdef double break_tie(self, Py_ssize_t k, Py_ssize_t p) except? -1 nogil:
        """Take any steps of an event time after the first, and return its log-likelihood."""
        cdef Py_ssize_t i, j, first = self.sample._first[k], deaths = self.sample._deaths[k]
        cdef double loglik = 0, tied = 0, gone, inverse, weight = self.event_weights[k]
        cdef Time *time = &self.times[k]

        time.log_total = log(self.total)
        memset(self.tied_totals, 0, p * sizeof(double))
        for i in range(first, first + deaths):
            tied += self.add_row(i, self.risks[i], self.tied_totals, p)
            loglik += (self.eta[i] - self.top) * (self.weights[i] if self.weights else 1)
        for i in range(1, deaths):
            gone = <double>i / deaths
            inverse = 1 / (self.total - gone * tied)
            for j in range(p):
                self.means[j * STRIDE + self.waiting] = self.totals[j] - gone * self.tied_totals[j]
            self.hold(weight * inverse * inverse, p)
            time.log_total -= log(inverse)
            time.hazard += weight * inverse
            time.tied_hazard += weight * inverse * (1 - gone)
        time.log_total /= deaths
        return loglik - weight * deaths * time.log_total

    cdef void sum_exposures(self) noexcept nogil:
        """Find each row's `expected` number of events."""
        cdef Py_ssize_t i, k, survivors
        cdef double exposure = 0, top = 0, own
        cdef Time *time

        for k in range(self.sample.times):
            time = &self.times[k]
            if self.sample._opens[k]:
                exposure = 0
            elif self.truncated and time.rebuilt:
                i = self.sample._first[k] - 1
                for _ in range(time.staying):
                    i = self.next_staying(i, k)
                    self.expected[i] += exp(self.eta[i] - top) * exposure
                exposure = 0
            elif time.top != top:
                exposure *= exp(time.top - top)
            top = time.top
            if self.truncated:
                for m in range(self.arrived[k], self.arrived[k + 1]):
                    i = self.arrivals[m]
                    self.expected[i] = -exp(self.eta[i] - top) * exposure
            survivors = self.sample._first[k] + self.sample._deaths[k]
            for i in range(self.sample._first[k], self.sample._first[k + 1]):
                own = exposure + (time.tied_hazard if i < survivors else time.hazard)
                own *= self.risks[i]
                self.expected[i] = self.expected[i] + own if self.truncated else own
            exposure += time.hazard

    cdef inline void clear(self, Py_ssize_t p) noexcept nogil:
        self.top, self.total, self.peak = 0 if self.steady else -INFINITY, 0, 0
        memset(self.totals, 0, p * sizeof(double))

    cdef void make_room(self, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t p) noexcept nogil:
        """Raise `top` to the largest η of some rows."""
        cdef double top = self.top, shrink
        for i in range(start, stop):
            top = max(top, self.eta[i])
        if top > self.top:
            shrink, self.top = exp(self.top - top), top
            self.total *= shrink
            self.peak *= shrink
            for j in range(p):
                self.totals[j] *= shrink

    cdef inline double add_row(
        self, Py_ssize_t row, double risk, double *totals, Py_ssize_t p
    ) noexcept nogil:
        risk *= self.weights[row] if self.weights else 1
        for j in range(p):
            totals[j] += risk * self.columns[j][row]
        return risk

    cdef int depart(self, Py_ssize_t k, Py_ssize_t p) except -1 nogil:
        """Take out of the sums the rows that are first at risk at event time `k`."""
        cdef Py_ssize_t i
        self.peak = max(self.peak, self.total)
        for m in range(self.arrived[k], self.arrived[k + 1]):
            i = self.arrivals[m]
            self.total += self.add_row(i, -exp(self.eta[i] - self.top), self.totals, p)
        self.times[k].rebuilt = not self.total > 1e-4 * self.peak
        if self.times[k].rebuilt:
            self.clear(p)
            i = self.sample._first[k] - 1
            for _ in range(self.times[k].staying):
                i = self.next_staying(i, k)
                if not self.steady:
                    self.make_room(i, i + 1, p)
                self.total += self.add_row(i, exp(self.eta[i] - self.top), self.totals, p)
            listen(&self.work, (i - self.sample._first[k]) * (p + 10))
        return 0

    cdef inline Py_ssize_t next_staying(self, Py_ssize_t row, Py_ssize_t k) noexcept nogil:
        """Return the next row that was at risk before event time `k`."""
        row += 1
        while self.entries[row] >= k:
            row += 1
        return row

    cdef inline int hold(self, double weight, Py_ssize_t p) except -1 nogil:
        """Keep the sums that were just stored in `means`, with a weight that makes them means."""
        self.mean_weights[self.waiting] = -weight
        self.waiting += 1
        return self.flush_means(p) if self.waiting == BLOCK else 0

    cdef int flush_means(self, Py_ssize_t p) except -1 nogil:
        count, self.waiting = self.waiting, 0
        self.kernels.gram(self.mean_columns, self.mean_weights, p, count, self.information)
        return listen(&self.work, count * (p * p + 50))
