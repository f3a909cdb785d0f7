"""The modified partial likelihood of the proportional odds model, in time linear in n.

At each event in turn, with baseline odds A that start at 0, subject i has the weight
w(η_i, A) = 1 / (exp(-η_i) + A). The event adds log w - log S to the likelihood, where S sums the
weights of the risk set, and then A grows by 1 / S. For d tied events there are d such steps: each
uses their mean log w, and takes a further 1/d of them out of the risk set.

Every weight changes at every step, but w is analytic in η within a distance π of the real line, so
the sums can run over the nodes of a few `Panels`.
"""

import numpy as np

cimport cython
from libc.math cimport INFINITY, NAN, log
from libc.string cimport memset

from symdiv.models.survival._likelihood cimport PartialLikelihood
from symdiv.models.survival._panels cimport NODES, Panels
from symdiv.models.survival._sample cimport Sample, listen

include "generated/odds_weight.pxi"

cdef enum Sweep:
    VALUE
    DERIVATIVES  # in the coefficients
    SENSITIVITIES  # to each row's case weight

ctypedef struct Step:
    double odds  # A, in the panels' scale
    double rescaling  # the factor that A took just before, as that scale changed
    double total  # S
    double total_slope  # dS/dA
    double event_slope  # d(mean log w)/dA
    double adjoint  # the derivative of all later terms in the next A


@cython.final
cdef class OddsLikelihood(PartialLikelihood):
    """One sweep finds the likelihood, a backward pass its adjoint in A, a second sweep the rest.

    The weights take A times `growth`. At 0 this is Cox's likelihood, and A the cumulative hazard.
    """

    cdef Panels panels
    cdef double growth
    cdef double own_share  # 1 if the likelihood is differentiated, 0 if a level is
    cdef double *readings  # for each row, its curvature or its sensitivity
    cdef Step *steps
    cdef Py_ssize_t tied_start, tied_stop  # the nodes that the tied events touch
    # For each feature:
    cdef double *odds_slopes  # dA/dβ
    cdef double *sums
    # While errors are worked out: the variance of that in A, its covariance with the score, the
    # log of the factor by which it has grown, the score's variance that is due to it, and the
    # table of `level_errors`.
    cdef double odds_variance, log_growth
    cdef double *odds_covariances
    cdef double *score_variance
    cdef double *errors

    def __init__(self, Sample sample, double growth=1):
        super().__init__(sample)
        cdef Py_ssize_t p = sample.features
        self.panels, self.growth = Panels(sample.rows, p), growth
        self.readings = self.allocate(sample.rows)
        self.steps = <Step *>self.allocate(sample.events * sizeof(Step) // sizeof(double))
        self.odds_slopes, self.sums = self.allocate(2 * p), self.allocate(3 * p)
        self.odds_covariances = self.odds_slopes + p

    def covariance(self, inverse_information):
        """Add what the estimated baseline odds contribute, which the information leaves out."""
        excess = inverse_information @ self.propagate(NULL) @ inverse_information
        return inverse_information + excess

    def level_errors(self, coef):
        """Return a row for each knot that describes the error of its level h = log A.

        It holds the variance at fixed β, the log of the factor by which an early error has grown,
        the slopes in β, and the covariances with the score.
        """
        cdef double[:, ::1] errors = np.zeros((self.knots, 2 + 2 * self.size))
        self.place(coef)
        self.propagate(&errors[0, 0])
        return errors.base

    def weight_slopes(self, coef):
        return self.level_slopes(coef, 0)

    def level_slopes(self, coef, Py_ssize_t knot):
        """Return the derivative in each row's weight of a knot's level, or at 0 the likelihood."""
        self.place(coef)
        with nogil:
            self.find_adjoints(knot)
            self.sweep(SENSITIVITIES)
        return np.array(<double[:self.sample.rows]>self.readings)

    cdef propagate(self, double *errors):
        cdef double[:, ::1] variance = np.zeros((self.size + 1, self.size + 1))
        self.score_variance, self.errors = &variance[0, 0], errors
        try:
            with nogil:
                self.measure()
        finally:
            self.score_variance = self.errors = NULL
        return variance.base[:self.size, :self.size]

    cdef double evaluate(self) except? -1 nogil:
        cdef double loglik = self.find_adjoints(0)
        if loglik > -INFINITY:
            self.sweep(DERIVATIVES)
            self.add_rows(NULL, self.readings)
        return loglik

    cdef double find_adjoints(self, Py_ssize_t knot) except? -1 nogil:
        """Return the likelihood, and find the adjoints of a knot's level, or at 0 its own."""
        cdef double adjoint = 0, loglik, weight
        cdef Step *step = self.steps + self.sample.events

        self.predict(0, self.sample.rows, &self.panels.positions[0])
        if not self.panels.place():
            return -INFINITY
        loglik, self.own_share = self.sweep(VALUE), not knot
        for k in range(self.sample.times - 1, -1, -1):
            weight, adjoint = self.event_weights[k], 0 if self.sample._opens[k + 1] else adjoint
            if k + 1 == knot:
                adjoint = 1 / ((step - 1).odds + weight / (step - 1).total)
            for _ in range(self.sample._deaths[k]):
                step -= 1
                step.adjoint = adjoint
                adjoint += self.own_share * step.event_slope
                adjoint -= self.pull(step, weight) * step.total_slope
                adjoint *= step.rescaling
        return loglik

    cdef inline double pull(self, const Step *step, double weight) noexcept nogil:
        """Return minus the derivative in a step's S."""
        cdef double inverse = 1 / step.total
        return weight * inverse * (self.own_share + step.adjoint * inverse)

    cdef double sweep(self, Sweep kind) except? -1 nogil:
        """Take every step in time order, and return the log-likelihood if that is the kind."""
        cdef Py_ssize_t i, j, k, m, first, deaths, p = self.size if kind == DERIVATIVES else 0
        cdef double loglik = 0, odds = 0, weight, rescaling
        cdef Step *step = self.steps
        cdef Py_ssize_t nodes = self.panels.nodes
        cdef double *at_risk = self.panels.at_risk
        cdef double *tied = self.panels.tied

        self.panels.scale = NAN
        memset(at_risk, 0, (p + 1) * nodes * sizeof(double))
        memset(tied, 0, (p + 1) * nodes * sizeof(double))
        for k in range(self.sample.times):
            first, deaths = self.sample._first[k], self.sample._deaths[k]
            weight = self.event_weights[k]
            if self.sample._opens[k]:
                odds = self.odds_variance = self.log_growth = 0
                memset(self.odds_slopes, 0, 2 * self.sample.features * sizeof(double))
            self.arrive(k, kind, p)
            self.tied_start, self.tied_stop = self.panels.nodes, 0
            for i in range(first, first + deaths):
                self.spread(i, 1.0 / deaths, self.panels.tied, p)
                m = self.panels.homes[i] * NODES
                self.tied_start = min(self.tied_start, m)
                self.tied_stop = max(self.tied_stop, m + NODES)
            for m in range(self.tied_start, self.tied_stop):
                self.panels.tied_exposures[m] = self.panels.exposures[m]

            for i in range(deaths):
                rescaling = self.panels.focus(self.growth * odds)
                step.odds, step.rescaling = odds * rescaling, rescaling
                if kind == VALUE:
                    loglik += self.advance(step, weight)
                elif kind == DERIVATIVES:
                    self.differentiate(step, weight, 1 - <double>i / deaths, 1.0 / deaths)
                else:
                    self.expose(step, weight, 1 - <double>i / deaths, 1.0 / deaths)
                odds = step.odds + weight / step.total
                step += 1
                for j in range(p + 1):
                    for m in range(j * nodes + self.tied_start, j * nodes + self.tied_stop):
                        at_risk[m] -= tied[m]
                listen(&self.work, (p + 5) * (p + self.panels.nodes))
            if kind == VALUE:
                self.levels[k + 1] = log(odds) - self.panels.scale
            elif self.errors != NULL:
                self.record_errors(self.errors + (k + 1) * (2 + 2 * p), odds)

            for j in range(p + 1):
                for m in range(self.tied_start, self.tied_stop):
                    tied[j * nodes + m] = 0
            for i in range(first, first + deaths):
                self.leave(i, self.panels.tied_exposures, kind, p)
            for i in range(first + deaths, self.sample._first[k + 1]):
                self.spread(i, -1, self.panels.at_risk, p)
                self.leave(i, self.panels.exposures, kind, p)
        return loglik

    cdef inline void spread(
        self, Py_ssize_t row, double times, double *sums, Py_ssize_t p
    ) noexcept nogil:
        times *= self.weights[row] if self.weights else 1
        self.panels.spread(row, times, sums, self.columns, p)

    cdef void arrive(self, Py_ssize_t k, Sweep kind, Py_ssize_t p) noexcept nogil:
        """Add the rows that are first at risk at event time `k`."""
        cdef Py_ssize_t i, row, last = k + 1
        if self.sample.entries is not None:
            for i in range(self.arrived[k], self.arrived[k + 1]):
                row = self.arrivals[i]
                self.panels.enter(row)
                self.spread(row, 1, self.panels.at_risk, p)
                if kind != VALUE:
                    self.readings[row] = -self.panels.read(row, self.panels.exposures)
        elif self.sample._opens[k]:
            while not self.sample._opens[last]:
                last += 1
            for row in range(self.sample._first[k], self.sample._first[last]):
                self.panels.enter(row)
                self.spread(row, 1, self.panels.at_risk, p)
                self.readings[row] = 0

    cdef inline void leave(
        self, Py_ssize_t row, const double *exposures, Sweep kind, Py_ssize_t p
    ) noexcept nogil:
        if kind != VALUE:
            self.readings[row] += self.panels.read(row, exposures)
        self.panels.leave(row, p)

    cdef double advance(self, Step *step, double case_weight) noexcept nogil:
        """Sum the weights at the step's odds, and return its term of the log-likelihood."""
        cdef double term = 0, total = 0, total_slope = 0, event_slope = 0
        cdef double odds = self.growth * step.odds
        cdef Terms w
        for m in range(self.panels.start, self.panels.stop):
            w = weight(self.panels.decays[m], odds)
            total += self.panels.at_risk[m] * w.value
            total_slope += self.panels.at_risk[m] * w.a
        for m in range(self.tied_start, self.tied_stop):
            w = log_weight(self.panels.decays[m], odds)
            term += self.panels.tied[m] * (w.value - self.panels.excesses[m])
            event_slope += self.panels.tied[m] * w.a
        step.total = total
        step.total_slope, step.event_slope = self.growth * total_slope, self.growth * event_slope
        return term - case_weight * log(total)

    cdef void expose(
        self, const Step *step, double case_weight, double kept, double share
    ) noexcept nogil:
        """Add a step's derivative in the case weight of a subject at each node."""
        cdef double pull = self.pull(step, case_weight), odds = self.growth * step.odds
        cdef double common = step.adjoint / step.total - self.own_share * log(step.total), own
        cdef double *exposures = self.panels.exposures
        cdef double *tied_exposures = self.panels.tied_exposures

        for m in range(self.panels.start, self.panels.stop):
            exposures[m] -= pull * weight(self.panels.decays[m], odds).value
        for m in range(self.tied_start, self.tied_stop):
            own = log_weight(self.panels.decays[m], odds).value - self.panels.excesses[m]
            tied_exposures[m] += (
                share * (common + self.own_share * own)
                - kept * pull * weight(self.panels.decays[m], odds).value
            )

    cdef void differentiate(
        self, const Step *step, double case_weight, double kept, double share
    ) noexcept nogil:
        """Add a step's derivatives, with A a function of β through the steps before.

        The adjoint stands in for the second derivatives of A, which then need not be carried.
        """
        cdef Py_ssize_t j, k, m, p = self.size, nodes = self.panels.nodes
        cdef double inverse = 1 / step.total, odds = self.growth * step.odds
        cdef double pull = self.pull(step, case_weight)
        cdef double bend = case_weight * inverse * inverse * (1 + 2 * step.adjoint * inverse)
        cdef double total_curve = 0, event_curve = 0  # second derivatives in A
        cdef double *total_slopes = self.sums
        cdef double *mixed = self.sums + p
        cdef double *slopes = self.odds_slopes
        cdef double *scratch = self.panels.scratch
        cdef double *exposures = self.panels.exposures
        cdef double *tied_exposures = self.panels.tied_exposures
        cdef const double *decays = self.panels.decays
        cdef Terms w

        for m in range(self.panels.start, self.panels.stop):
            w = weight(decays[m], odds)
            scratch[m], scratch[nodes + m] = w.e, self.growth * w.ea
            exposures[m] += pull * w.ee
            total_curve += self.panels.at_risk[m] * w.aa
        for m in range(self.tied_start, self.tied_stop):
            w = log_weight(decays[m], odds)
            scratch[2 * nodes + m], scratch[3 * nodes + m] = w.e, self.growth * w.ea
            tied_exposures[m] += kept * pull * weight(decays[m], odds).ee - share * w.ee
            event_curve += self.panels.tied[m] * w.aa
        total_curve, event_curve = self.growth * total_curve, self.growth * event_curve

        memset(self.sums, 0, 2 * p * sizeof(double))
        self.project(self.panels.at_risk, 0, self.panels.start, self.panels.stop, total_slopes)
        self.project(self.panels.at_risk, 1, self.panels.start, self.panels.stop, mixed)
        for j in range(p):
            slopes[j] *= step.rescaling
            self.gradient[j] -= pull * total_slopes[j]
            total_slopes[j] += step.total_slope * slopes[j]
        if self.score_variance != NULL:
            self.propagate_error(step, case_weight, total_curve)
        for j in range(p):
            mixed[j] *= -pull
        self.project(self.panels.tied, 2, self.tied_start, self.tied_stop, self.gradient)
        self.project(self.panels.tied, 3, self.tied_start, self.tied_stop, mixed)
        for j in range(p):
            mixed[j] += (event_curve - pull * total_curve) / 2 * slopes[j]
            for k in range(j + 1):
                self.information[j * p + k] -= (
                    bend * total_slopes[j] * total_slopes[k]
                    + mixed[j] * slopes[k]
                    + slopes[j] * mixed[k]
                )
        for j in range(p):
            slopes[j] -= case_weight * inverse * inverse * total_slopes[j]

    cdef void propagate_error(
        self, const Step *step, double case_weight, double total_curve
    ) noexcept nogil:
        """Carry the error in A through a step, to first order.

        Each step adds an error of variance 1/S² to A. An error shifts the step's expected score by
        the covariance, over the risk set, of the slopes of log w in β and in A.
        """
        cdef Py_ssize_t j, k, p = self.size
        cdef double inverse = 1 / step.total, added = case_weight * inverse * inverse
        cdef double decay = 1 - step.total_slope * added
        cdef double variance = self.odds_variance * step.rescaling * step.rescaling
        cdef double *shifts = self.sums + 2 * p
        cdef double *carried = self.odds_covariances

        for j in range(p):
            carried[j] *= step.rescaling
            shifts[j] = case_weight * inverse * (
                (self.sums[p + j] + total_curve * self.odds_slopes[j]) / 2
                - self.sums[j] * inverse * step.total_slope
            )
        for j in range(p):
            for k in range(p):
                self.score_variance[j * (p + 1) + k] += (
                    variance * shifts[j] * shifts[k]
                    + shifts[j] * carried[k]
                    + carried[j] * shifts[k]
                )
        for j in range(p):
            carried[j] = decay * (carried[j] + variance * shifts[j])
        self.odds_variance = decay * decay * variance + added
        self.log_growth += log(decay)

    cdef void record_errors(self, double *row, double odds) noexcept nogil:
        row[0] = self.odds_variance / odds / odds
        row[1] = self.log_growth - log(odds) + self.panels.scale
        for j in range(self.size):
            row[2 + j] = self.odds_slopes[j] / odds
            row[2 + self.size + j] = self.odds_covariances[j] / odds

    cdef void project(
        self, const double *sums, int values, Py_ssize_t start, Py_ssize_t stop, double *out
    ) noexcept nogil:
        """Add to `out` each feature's `sums` times a row of `scratch`, over some nodes."""
        cdef Py_ssize_t nodes = self.panels.nodes
        for j in range(self.size):
            self.block[j] = sums + (j + 1) * nodes + start
        self.kernels.project(
            self.block, self.panels.scratch + values * nodes + start, self.size, stop - start, out
        )
