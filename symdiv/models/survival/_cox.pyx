"""Cox's partial likelihood, with Efron's treatment of ties."""

from libc.math cimport INFINITY, exp, log
from libc.string cimport memset

from symdiv.models.survival._likelihood cimport Likelihood
from symdiv.models.survival._sample cimport BLOCK, Sample


cdef class CoxLikelihood(Likelihood):
    """Risk-set sums run backwards in time, and each row's exposure forwards: O(n p²) in all.

    The risks at each event time are relative to the largest in its risk set, so none overflows.
    """

    cdef double *eta
    cdef double *risks
    # For each event time:
    cdef double *shrinks  # its largest risk, over that of the time before
    cdef double *hazards  # the exposure that it adds to those who survive it
    cdef double *tied_hazards  # and to those who do not
    # For each feature:
    cdef double *totals
    cdef double *tied_totals
    cdef double *means  # risk-set means that wait to enter the information, BLOCK to a column
    cdef const double **mean_columns
    cdef Py_ssize_t waiting
    cdef double[BLOCK] minus_ones

    def __init__(self, Sample sample):
        super().__init__(sample)
        cdef Py_ssize_t j, p = sample.features
        self.eta, self.risks = self.allocate(sample.rows), self.allocate(sample.rows)
        self.shrinks = self.allocate(sample.times + 1)
        self.hazards, self.tied_hazards = self.allocate(sample.times), self.allocate(sample.times)
        self.totals, self.tied_totals = self.allocate(p), self.allocate(p)
        self.means = self.allocate(p * (BLOCK + 8))
        self.mean_columns = <const double **>self.allocate(p)
        for j in range(p):
            self.mean_columns[j] = self.means + j * (BLOCK + 8)
        for j in range(BLOCK):
            self.minus_ones[j] = -1

    cdef double evaluate(self) noexcept nogil:
        cdef Py_ssize_t i, k, survivors
        cdef double exposure = 0

        self.predict(self.eta)
        cdef double loglik = self.sum_risk_sets()
        # `risks` becomes each row's expected number of events, and `eta` its residual.
        self.shrinks[0] = 1
        for k in range(self.sample.times):
            survivors = self.sample._first[k] + self.sample._deaths[k]
            exposure *= self.shrinks[k]
            for i in range(self.sample._first[k], survivors):
                self.risks[i] *= exposure + self.tied_hazards[k]
                self.eta[i] = 1 - self.risks[i]
            exposure += self.hazards[k]
            for i in range(survivors, self.sample._first[k + 1]):
                self.risks[i] *= exposure
                self.eta[i] = -self.risks[i]
        self.add_rows(self.eta, self.risks)
        return loglik

    cdef double sum_risk_sets(self) noexcept nogil:
        """Return the log-likelihood, and subtract the risk-set means' outer products."""
        cdef Py_ssize_t i, j, k, tie, first, deaths, p = self.size
        cdef double loglik = 0, top = -INFINITY, total = 0, previous, tied, kept, inverse

        memset(self.totals, 0, p * sizeof(double))
        for k in range(self.sample.times - 1, -1, -1):
            first, deaths, previous = self.sample._first[k], self.sample._deaths[k], top
            for i in range(first, self.sample._first[k + 1]):
                top = max(top, self.eta[i])
            self.shrinks[k + 1] = 1
            if top > previous:
                self.shrinks[k + 1] = exp(previous - top)
                total *= self.shrinks[k + 1]
                for j in range(p):
                    self.totals[j] *= self.shrinks[k + 1]

            total += self.add_risks(first + deaths, self.sample._first[k + 1], top, self.totals)
            memset(self.tied_totals, 0, p * sizeof(double))
            tied = self.add_risks(first, first + deaths, top, self.tied_totals)
            self.hazards[k] = self.tied_hazards[k] = 0
            for tie in range(deaths):
                kept = 1 - <double>tie / deaths
                inverse = 1 / (total + kept * tied)
                loglik += self.eta[first + tie] - top + log(inverse)
                self.hazards[k] += inverse
                self.tied_hazards[k] += kept * inverse
                for j in range(p):
                    self.means[j * (BLOCK + 8) + self.waiting] = inverse * (
                        self.totals[j] + kept * self.tied_totals[j]
                    )
                self.waiting += 1
                if self.waiting == BLOCK:
                    self.flush_means()
            total += tied
            for j in range(p):
                self.totals[j] += self.tied_totals[j]
        self.flush_means()
        return loglik

    cdef double add_risks(
        self, Py_ssize_t start, Py_ssize_t stop, double top, double *totals
    ) noexcept nogil:
        """Add some rows' risk-weighted features to `totals`, and return the sum of their risks."""
        cdef double total = 0, risk
        for i in range(start, stop):
            self.risks[i] = risk = exp(self.eta[i] - top)
            total += risk
            for j in range(self.size):
                totals[j] += risk * self.columns[j][i]
        return total

    cdef void flush_means(self) noexcept nogil:
        self.kernels.gram(
            self.mean_columns, self.minus_ones, self.size, self.waiting, self.information
        )
        self.waiting = 0
