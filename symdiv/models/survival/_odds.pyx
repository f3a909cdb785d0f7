"""The modified partial likelihood of the proportional odds model, in time linear in n.

At each event in turn, with baseline odds A that start at 0, subject i has the weight
w(η_i, A) = 1 / (exp(-η_i) + A). The event adds log w - log S to the likelihood, where S sums the
weights of the risk set, and then A grows by 1 / S. For d tied events there are d such steps: each
uses their mean log w, and takes a further 1/d of them out of the risk set.

Every weight changes at every step, but w is analytic in η within a distance π of the real line.
So each subject is spread over the Chebyshev nodes of its panel of η, and sums run over nodes.
"""

import numpy as np

from libc.math cimport INFINITY, M_PI, cos, exp, log, sin
from libc.string cimport memset

from symdiv.models.survival._likelihood cimport Likelihood
from symdiv.models.survival._sample cimport Sample

include "generated/odds_weight.pxi"

cdef enum:
    # 20 nodes on a panel 3 wide interpolate a weight to about 1e-13.
    NODES = 20
    WIDTH = 3
    # η runs down from TOP, which keeps the cube of every weight a finite double.
    TOP = 200
    PANELS = 2 * TOP // WIDTH + 1

cdef double[NODES] POSITIONS, BARYCENTRIC
for _k in range(NODES):
    POSITIONS[_k] = (1 - cos(M_PI * (_k + 0.5) / NODES)) / 2
    BARYCENTRIC[_k] = (-1.0 if _k % 2 else 1.0) * sin(M_PI * (_k + 0.5) / NODES)

ctypedef struct Step:
    double odds  # A
    double total  # S
    double total_slope  # dS/dA
    double event_slope  # d(mean log w)/dA
    double adjoint  # the derivative of all later terms in the next A


cdef class OddsLikelihood(Likelihood):
    """One sweep finds the likelihood, a backward pass its adjoint in A, a second sweep the rest."""

    cdef double *depths  # for each row, how many panels it lies below the largest η
    cdef double *curvatures
    cdef Step *steps
    cdef int[PANELS] slots, counts  # for each panel, its first node and its subjects at risk
    cdef Py_ssize_t nodes
    cdef Py_ssize_t tied_start, tied_stop  # the nodes that the tied events touch
    # For each node:
    cdef double[PANELS * NODES] decays  # exp(-η)
    cdef double[PANELS * NODES] exposures, tied_exposures
    cdef double[4][PANELS * NODES] scratch
    # The share of the subjects at each node, and in further rows that of each of their features.
    cdef double *at_risk
    cdef double *tied
    # For each feature:
    cdef double *odds_slopes  # dA/dβ
    cdef double *sums
    # While the covariance is worked out: the variance of the error in A, its covariance with the
    # score, and the score's variance that is due to it.
    cdef double odds_variance
    cdef double *odds_covariances
    cdef double *score_variance

    def __init__(self, Sample sample):
        super().__init__(sample)
        cdef Py_ssize_t p = sample.features
        self.depths, self.curvatures = self.allocate(sample.rows), self.allocate(sample.rows)
        self.steps = <Step *>self.allocate(sample.events * sizeof(Step) // sizeof(double))
        self.at_risk = self.allocate((p + 1) * PANELS * NODES)
        self.tied = self.allocate((p + 1) * PANELS * NODES)
        self.odds_slopes, self.sums = self.allocate(p), self.allocate(3 * p)

    def covariance(self, inverse_information):
        """Add what the estimated baseline odds contribute, which the information leaves out."""
        cdef double[:, ::1] variance = np.zeros((self.size + 1, self.size))
        self.score_variance, self.odds_covariances = &variance[0, 0], &variance[self.size, 0]
        self.odds_variance = 0
        with nogil:
            self.evaluate()
        self.score_variance = NULL
        excess = inverse_information @ variance.base[:self.size] @ inverse_information
        return inverse_information + excess

    cdef double evaluate(self) noexcept nogil:
        cdef double adjoint = 0, loglik = self.place_subjects()
        cdef Step *step

        loglik += self.sweep(False)
        if not self.steps[self.sample.events - 1].total > exp(50.0 - TOP):
            return -INFINITY  # the subjects held at the lowest η are no longer negligible
        for s in range(self.sample.events - 1, -1, -1):
            step = &self.steps[s]
            step.adjoint = adjoint
            adjoint += step.event_slope - (1 + adjoint / step.total) / step.total * step.total_slope
        memset(self.odds_slopes, 0, self.size * sizeof(double))
        memset(self.exposures, 0, self.nodes * sizeof(double))
        self.sweep(True)
        self.add_rows(NULL, self.curvatures)
        return loglik

    cdef double place_subjects(self) noexcept nogil:
        """Give nodes to the panels that hold subjects, and return the log w lost below the last."""
        cdef Py_ssize_t i, k, panel
        cdef double top = -INFINITY, lost = 0, lowest = PANELS - 1

        self.predict(self.depths)
        for i in range(self.sample.rows):
            top = max(top, self.depths[i])
        memset(self.counts, 0, sizeof(self.counts))
        for k in range(self.sample.times):
            for i in range(self.sample._first[k], self.sample._first[k + 1]):
                self.depths[i] = (top - self.depths[i]) / WIDTH
                if not self.depths[i] <= lowest:
                    if i < self.sample._first[k] + self.sample._deaths[k]:
                        lost -= WIDTH * (self.depths[i] - lowest)  # log w is linear down there
                    self.depths[i] = lowest
                self.counts[<int>self.depths[i]] = 1
        self.nodes = 0
        for panel in range(PANELS):
            if self.counts[panel]:
                self.slots[panel], self.counts[panel] = self.nodes, 0
                for k in range(NODES):
                    self.decays[self.nodes + k] = exp(WIDTH * (panel + POSITIONS[k]) - TOP)
                self.nodes += NODES
        return lost

    cdef Py_ssize_t interpolate(self, Py_ssize_t row, double *shares) noexcept nogil:
        """Store a subject's share of each node of its panel, and return the panel's first node."""
        cdef int k, panel = <int>self.depths[row]
        cdef double total = 0, position = self.depths[row] - panel
        for k in range(NODES):
            shares[k] = BARYCENTRIC[k] / (position - POSITIONS[k] + 1e-150)  # it may be on a node
        for k in range(NODES):
            total += shares[k]
        total = 1 / total
        for k in range(NODES):
            shares[k] *= total
        return self.slots[panel]

    cdef void spread(self, Py_ssize_t row, double times, double *sums, Py_ssize_t p) noexcept nogil:
        """Add a subject and its first `p` features to `sums`."""
        cdef double[NODES] shares
        cdef double factor
        sums += self.interpolate(row, shares)
        for j in range(p + 1):
            factor = times * self.columns[j - 1][row] if j else times
            for k in range(NODES):
                sums[j * self.nodes + k] += factor * shares[k]

    cdef void leave(self, Py_ssize_t row, const double *exposures, bint derivatives) noexcept nogil:
        """Read a subject's curvature off the nodes, and clear its panel if that is now empty."""
        cdef double[NODES] shares
        cdef int panel = <int>self.depths[row]
        if derivatives:
            exposures += self.interpolate(row, shares)
            self.curvatures[row] = 0
            for k in range(NODES):
                self.curvatures[row] += shares[k] * exposures[k]
        self.counts[panel] -= 1
        if not self.counts[panel]:
            for j in range(self.size + 1):
                memset(self.at_risk + j * self.nodes + self.slots[panel], 0, sizeof(shares))

    cdef double sweep(self, bint derivatives) noexcept nogil:
        """Take every step in time order. Return the log-likelihood, or else add the derivatives."""
        cdef Py_ssize_t i, j, k, m, first, deaths, p = self.size if derivatives else 0
        cdef double loglik = 0, odds = 0
        cdef Step *step = self.steps

        memset(self.at_risk, 0, (p + 1) * self.nodes * sizeof(double))
        memset(self.tied, 0, (p + 1) * self.nodes * sizeof(double))
        for i in range(self.sample.rows):
            self.spread(i, 1, self.at_risk, p)
            self.counts[<int>self.depths[i]] += 1
        for k in range(self.sample.times):
            first, deaths = self.sample._first[k], self.sample._deaths[k]
            self.tied_start, self.tied_stop = self.nodes, 0
            for i in range(first, first + deaths):
                self.spread(i, 1.0 / deaths, self.tied, p)
                m = self.slots[<int>self.depths[i]]
                self.tied_start = min(self.tied_start, m)
                self.tied_stop = max(self.tied_stop, m + NODES)
            for m in range(self.tied_start, self.tied_stop):
                self.tied_exposures[m] = self.exposures[m]

            for i in range(deaths):
                if derivatives:
                    self.differentiate(step, 1 - <double>i / deaths, 1.0 / deaths)
                else:
                    step.odds = odds
                    loglik += self.advance(step)
                    odds += 1 / step.total
                step += 1
                for j in range(p + 1):
                    for m in range(self.tied_start, self.tied_stop):
                        self.at_risk[j * self.nodes + m] -= self.tied[j * self.nodes + m]

            for j in range(p + 1):
                for m in range(self.tied_start, self.tied_stop):
                    self.tied[j * self.nodes + m] = 0
            for i in range(first, first + deaths):
                self.leave(i, self.tied_exposures, derivatives)
            for i in range(first + deaths, self.sample._first[k + 1]):
                self.spread(i, -1, self.at_risk, p)
                self.leave(i, self.exposures, derivatives)
        return loglik

    cdef double advance(self, Step *step) noexcept nogil:
        """Sum the weights at the step's odds, and return its term of the log-likelihood."""
        cdef double term = 0, total = 0, total_slope = 0, event_slope = 0
        cdef Terms w
        for m in range(self.nodes):
            w = weight(self.decays[m], step.odds)
            total += self.at_risk[m] * w.value
            total_slope += self.at_risk[m] * w.a
        for m in range(self.tied_start, self.tied_stop):
            w = log_weight(self.decays[m], step.odds)
            term += self.tied[m] * w.value
            event_slope += self.tied[m] * w.a
        step.total, step.total_slope, step.event_slope = total, total_slope, event_slope
        return term - log(total)

    cdef void differentiate(self, const Step *step, double kept, double share) noexcept nogil:
        """Add a step's derivatives, with A a function of β through the steps before.

        The adjoint stands in for the second derivatives of A, which then need not be carried.
        """
        cdef Py_ssize_t j, k, m, p = self.size
        cdef double inverse = 1 / step.total, odds = step.odds
        cdef double pull = inverse * (1 + step.adjoint * inverse)  # -d(likelihood)/dS
        cdef double bend = inverse * inverse * (1 + 2 * step.adjoint * inverse)
        cdef double total_curve = 0, event_curve = 0  # second derivatives in A
        cdef double *total_slopes = self.sums
        cdef double *mixed = self.sums + p
        cdef double *slopes = self.odds_slopes
        cdef Terms w

        for m in range(self.nodes):
            w = weight(self.decays[m], odds)
            self.scratch[0][m], self.scratch[1][m] = w.e, w.ea
            self.exposures[m] += pull * w.ee
            total_curve += self.at_risk[m] * w.aa
        for m in range(self.tied_start, self.tied_stop):
            w = log_weight(self.decays[m], odds)
            self.scratch[2][m], self.scratch[3][m] = w.e, w.ea
            self.tied_exposures[m] += kept * pull * weight(self.decays[m], odds).ee - share * w.ee
            event_curve += self.tied[m] * w.aa

        memset(self.sums, 0, 2 * p * sizeof(double))
        self.project(self.at_risk, 0, 0, self.nodes, total_slopes)
        self.project(self.at_risk, 1, 0, self.nodes, mixed)
        for j in range(p):
            self.gradient[j] -= pull * total_slopes[j]
            total_slopes[j] += step.total_slope * slopes[j]
        if self.score_variance != NULL:
            self.propagate_error(step, total_curve)
        for j in range(p):
            mixed[j] *= -pull
        self.project(self.tied, 2, self.tied_start, self.tied_stop, self.gradient)
        self.project(self.tied, 3, self.tied_start, self.tied_stop, mixed)
        for j in range(p):
            mixed[j] += (event_curve - pull * total_curve) / 2 * slopes[j]
            for k in range(j + 1):
                self.information[j * p + k] -= (
                    bend * total_slopes[j] * total_slopes[k]
                    + mixed[j] * slopes[k]
                    + slopes[j] * mixed[k]
                )
        for j in range(p):
            slopes[j] -= inverse * inverse * total_slopes[j]

    cdef void propagate_error(self, const Step *step, double total_curve) noexcept nogil:
        """Carry the error in A through a step, to first order.

        Each step adds an error of variance 1/S² to A. An error shifts the step's expected score by
        the covariance, over the risk set, of the slopes of log w in β and in A.
        """
        cdef Py_ssize_t j, k, p = self.size
        cdef double inverse = 1 / step.total, decay = 1 - step.total_slope * inverse * inverse
        cdef double *shifts = self.sums + 2 * p
        cdef double *carried = self.odds_covariances

        for j in range(p):
            shifts[j] = inverse * (
                (self.sums[p + j] + total_curve * self.odds_slopes[j]) / 2
                - self.sums[j] * inverse * step.total_slope
            )
        for j in range(p):
            for k in range(p):
                self.score_variance[j * p + k] += (
                    self.odds_variance * shifts[j] * shifts[k]
                    + shifts[j] * carried[k]
                    + carried[j] * shifts[k]
                )
        for j in range(p):
            carried[j] = decay * (carried[j] + self.odds_variance * shifts[j])
        self.odds_variance = decay * decay * self.odds_variance + inverse * inverse

    cdef void project(
        self, const double *sums, int values, Py_ssize_t start, Py_ssize_t stop, double *out
    ) noexcept nogil:
        """Add to `out` each feature's `sums` times a row of `scratch`, over some nodes."""
        for j in range(self.size):
            self.block[j] = sums + (j + 1) * self.nodes + start
        self.kernels.project(self.block, &self.scratch[values][start], self.size, stop - start, out)
