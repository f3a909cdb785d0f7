"""The full likelihood under left truncation, and left or interval censoring."""

import numpy as np

from libc.math cimport INFINITY, log
from libc.string cimport memset

from symdiv.kernels._abi cimport CURVE_LOWER, CURVE_UPPER, LOG_MASS, SLOPE_LOWER, SLOPE_UPPER
from symdiv.models.survival._linked cimport LinkedLikelihood
from symdiv.models.survival._sample cimport BLOCK, Sample, listen
from symdiv.models.survival._system cimport LevelSystem

# The log-likelihood that the barrier may cost in the end.
cdef double last_gap = 1e-9
# The share of the way to zero that a rise or its multiplier may go in one step.
cdef double reach = 0.99

ctypedef struct Rise:
    Py_ssize_t knot
    double size  # kept apart from the levels, whose difference would round it
    double multiplier
    double step, multiplier_step


cdef class GridLikelihood(LinkedLikelihood):
    """The rows are a `Grid`'s pieces.

    Under interval censoring, most of the knots at which the baseline may rise get no mass. A
    primal-dual interior point method finds them: `barrier` times the log of each such rise joins
    the objective, and shrinks with every step.
    """

    cdef LevelSystem system
    cdef Rise *rises
    cdef Py_ssize_t loose  # the number of `rises`
    cdef const double[::1] shares  # the part of each row's term that is likelihood, not penalty
    cdef double barrier, log_rises, loglik, taken, dual_step
    # For each level, its Hessian with each coefficient and then its slope; and those solved for.
    cdef double *sides
    cdef double *solutions

    def __init__(self, Sample sample, link, shape):
        super().__init__(sample, link, shape)
        cdef Py_ssize_t i, width = sample.features + 1
        grid = sample.grid
        cdef const int[::1] below = grid.pieces.below, above = grid.pieces.above
        cdef const double[::1] odds = grid.odds
        cdef const Py_ssize_t[::1] loose = grid.loose

        self.concave &= bool((grid.pieces.weights > 0).all())
        self.barred = loose.shape[0] > 0
        self.shares = np.abs(grid.pieces.signs).astype(float)
        self.system = LevelSystem(self.knots + 1, sample.rows, width)
        self.sides = self.allocate((self.knots + 1) * width)
        self.solutions = self.allocate((self.knots + 1) * width)
        self.loose = loose.shape[0]
        self.rises = <Rise *>self.allocate(self.loose * sizeof(Rise) // sizeof(double))
        for i in range(self.loose):
            self.rises[i].knot = loose[i]
        for i in range(sample.rows):
            self.below[i], self.above[i] = below[i], above[i]
        for i in range(self.knots):
            self.null_levels[i] = odds[i]
        self.invert_odds()

    cdef void restart(self) noexcept nogil:
        cdef Rise *rise
        LinkedLikelihood.restart(self)
        self.barrier, self.taken, self.dual_step = 0.1, 0, 0
        for i in range(self.loose):
            rise = &self.rises[i]
            rise.size = self.levels[rise.knot] - self.levels[rise.knot - 1]
            rise.multiplier, rise.multiplier_step = self.barrier / rise.size, 0

    cdef double evaluate(self) except? -1 nogil:
        cdef Py_ssize_t i, j, start = 0, count, p = self.size
        cdef double objective = 0, to_lower, to_upper
        cdef double *lower
        cdef double *upper

        memset(self.sides, 0, (self.knots + 1) * (p + 1) * sizeof(double))
        self.system.clear(self.levels)
        self.loglik = self.log_rises = 0
        while start < self.sample.rows:
            count = min(self.sample.rows - start, <Py_ssize_t>BLOCK)
            self.find_terms(start, count)
            self.system.add(self.below + start, self.above + start, self.terms, count)
            for i in range(count):
                objective += self.terms[<int>LOG_MASS][i]
                self.loglik += self.terms[<int>LOG_MASS][i] * self.shares[start + i]
                lower = self.sides + self.below[start + i] * (p + 1)
                upper = self.sides + self.above[start + i] * (p + 1)
                to_lower = self.terms[<int>SLOPE_LOWER][i]
                to_upper = self.terms[<int>SLOPE_UPPER][i]
                lower[p] += to_lower
                upper[p] += to_upper
                self.eta[i] = to_lower + to_upper
                to_lower = self.terms[<int>CURVE_LOWER][i]
                to_upper = self.terms[<int>CURVE_UPPER][i]
                self.scratch[i] = to_lower + to_upper
                for j in range(p):
                    lower[j] += to_lower * self.block[j][i]
                    upper[j] += to_upper * self.block[j][i]
            self.kernels.project(self.block, self.eta, p, count, self.gradient)
            self.kernels.gram(self.block, self.scratch, p, count, self.information)
            start += count
        for i in range(self.loose):
            self.log_rises += log(self.rises[i].size)
        objective += self.barrier * self.log_rises
        return objective if objective < INFINITY else -INFINITY

    cdef double adapt(self) noexcept nogil:
        cdef double gap = 0, before = self.barrier, left = 1 - min(self.taken, self.dual_step)
        cdef Rise *rise

        if not self.loose:
            return 0
        for i in range(self.loose):
            rise = &self.rises[i]
            rise.multiplier += self.dual_step * rise.multiplier_step
            gap += rise.multiplier * rise.size
        # A short step means that the path was lost, so the next one mostly returns to it.
        self.barrier = max(last_gap, gap * max(0.05, left * left)) / self.loose
        self.baseline_settled = gap < 2 * last_gap
        self.taken = self.dual_step = 0
        return (self.barrier - before) * self.log_rises

    cdef int reduce(self) except -1 nogil:
        cdef Py_ssize_t i, j, k, p = self.size
        cdef const double *side
        cdef const double *solution
        cdef double *couplings = &self.system.couplings[0]
        cdef Rise rise

        for i in range(self.loose):
            rise = self.rises[i]
            couplings[rise.knot - 1] += rise.multiplier / rise.size
            self.sides[rise.knot * (p + 1) + p] += self.barrier / rise.size
            self.sides[rise.knot * (p + 1) - 1] -= self.barrier / rise.size
        self.baseline_decrement, self.baseline_definite = 0, False
        if self.system.factor() and self.system.solve(self.sides, self.solutions, p + 1):
            self.baseline_definite = True
            for k in range(self.knots):
                side, solution = self.sides + k * (p + 1), self.solutions + k * (p + 1)
                self.baseline_decrement += side[p] * solution[p]
                for i in range(p):
                    self.gradient[i] -= side[i] * solution[p]
                    for j in range(i + 1):
                        self.information[i * p + j] -= side[i] * solution[j]
                listen(&self.work, p * p)
        return 0

    cdef double complete_direction(self) noexcept nogil:
        cdef Py_ssize_t i, j, k, p = self.size
        cdef double longest = 1, room
        cdef Rise *rise

        for k in range(self.knots):
            self.steps[k] = self.solutions[k * (p + 1) + p]
            for j in range(p):
                self.steps[k] -= self.solutions[k * (p + 1) + j] * self.direction[j]
        self.dual_step = 1
        for i in range(self.loose):
            rise = &self.rises[i]
            rise.step = self.steps[rise.knot] - self.steps[rise.knot - 1]
            rise.multiplier_step = (
                self.barrier - rise.multiplier * (rise.size + rise.step)
            ) / rise.size
            if rise.step < 0:
                longest = min(longest, -reach * rise.size / rise.step)
            if rise.multiplier_step < 0:
                room = -reach * rise.multiplier / rise.multiplier_step
                self.dual_step = min(self.dual_step, room)
        return longest

    cdef void move(self, double step) noexcept nogil:
        LinkedLikelihood.move(self, step)
        self.taken += step
        for i in range(self.loose):
            self.rises[i].size += step * self.rises[i].step

    cdef void finish(self) noexcept nogil:
        """Close the rises that only the barrier holds open."""
        cdef Rise rise
        LinkedLikelihood.finish(self)
        for i in range(self.loose):
            rise = self.rises[i]
            if rise.size < 1e-3 * rise.multiplier:
                self.levels[rise.knot] = self.levels[rise.knot - 1]

    cdef double report(self, double objective) noexcept nogil:
        return LinkedLikelihood.report(self, self.loglik)
