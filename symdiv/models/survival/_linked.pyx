"""What the full likelihoods of G⁻¹(F(t | z)) = h(t) + β'z share: each row is an interval of h."""

from libc.math cimport INFINITY, fabs, isfinite, log
from libc.string cimport memcpy, memset

from symdiv.kernels._abi cimport CURVE_LOWER, CURVE_UPPER, LOG_MASS, SLOPE_LOWER, SLOPE_UPPER
from symdiv.kernels._tables cimport LinkKernels
from symdiv.models.survival._likelihood cimport RECORD, REPLAY
from symdiv.models.survival._sample cimport Sample, listen


cdef class LinkedLikelihood(Likelihood):
    """Row i contributes log P(h[below[i]] < X - η ≤ h[above[i]]), for X of the link's law G.

    A level that starts infinite stays so. `steps` is the levels' direction.
    """

    def __init__(self, Sample sample, LinkKernels link, shape):
        super().__init__(sample)
        self.link, self.concave, self.kinked = link, shape.log_concave, shape.kinked
        self.damps_rows = True
        self.below = <int *>self.allocate(sample.rows)
        self.above = self.below + sample.rows
        self.null_levels, self.steps = self.allocate(self.knots), self.allocate(self.knots + 1)
        memset(self.steps, 0, (self.knots + 1) * sizeof(double))
        for k in range(INTERVAL_TERMS):
            self.terms[k] = self.storage[k]

    cdef void invert_odds(self) noexcept nogil:
        """Turn `null_levels` from the odds of F into G⁻¹(F), by Newton's method on a log tail."""
        cdef double[BLOCK] targets
        cdef bint[BLOCK] on_left
        cdef double change, size, largest
        cdef double *h
        cdef Py_ssize_t i, count, start = 0

        while start < self.knots:
            count, h = min(self.knots - start, <Py_ssize_t>BLOCK), self.null_levels + start
            for i in range(count):
                on_left[i], targets[i] = h[i] < 1, log(min(h[i], 1) / (1 + h[i]))
                h[i] = log(h[i])
            for _ in range(100):
                for i in range(count):
                    self.lower[i] = -INFINITY if on_left[i] else h[i]
                    self.upper[i] = h[i] if on_left[i] else INFINITY
                self.link.fill_terms(self.lower, self.upper, self.terms, count)
                largest = 0
                for i in range(count):
                    if isfinite(h[i]):
                        change = (targets[i] - self.terms[<int>LOG_MASS][i]) / (
                            self.terms[<int>SLOPE_LOWER][i] + self.terms[<int>SLOPE_UPPER][i]
                        )
                        size = 1 + fabs(h[i])
                        h[i] += max(-size, min(change, size))
                        largest = max(largest, fabs(change) / size)
                if largest < 1e-7:
                    break
            start += count

    cdef int find_terms(self, Py_ssize_t start, Py_ssize_t count) except -1 nogil:
        """Store some rows' weighted `terms`, and point `block` at their features."""
        cdef Py_ssize_t i, k, n = self.sample.rows
        cdef double *curve_lower = self.terms[<int>CURVE_LOWER]
        cdef double *curve_upper = self.terms[<int>CURVE_UPPER]
        cdef double slope, extra
        cdef bint negative

        if self.memo == REPLAY:
            self.rows_from(start)
            for k in range(INTERVAL_TERMS):
                memcpy(self.terms[k], self.recorded + k * n + start, count * sizeof(double))
            return 0
        self.predict(start, count, self.eta)
        for i in range(count):
            self.lower[i] = self.levels[self.below[start + i]] + self.eta[i]
            self.upper[i] = self.levels[self.above[start + i]] + self.eta[i]
        self.link.fill_terms(self.lower, self.upper, self.terms, count)
        for i in range(count):
            if self.lower[i] == -INFINITY and self.upper[i] == INFINITY:
                for k in range(INTERVAL_TERMS):
                    self.terms[k][i] = 0  # the kernels need one finite end
        if self.damping:
            # On each row's own scale, so that heavy tails are not frozen. At 1, all are concave.
            for i in range(count):
                slope = self.terms[<int>SLOPE_LOWER][i] + self.terms[<int>SLOPE_UPPER][i]
                extra = fabs(curve_lower[i]) + fabs(curve_upper[i]) + min(slope * slope, 1)
                negative = self.weights != NULL and self.weights[start + i] < 0
                extra *= -self.damping if negative else self.damping
                curve_lower[i] += extra if self.lower[i] > -INFINITY else 0
                curve_upper[i] += extra if self.upper[i] < INFINITY else 0
        if self.weights != NULL:
            for k in range(INTERVAL_TERMS):
                for i in range(count):
                    self.terms[k][i] *= self.weights[start + i]
        if self.memo == RECORD:
            if self.recorded == NULL:
                with gil:
                    self.recorded = self.allocate(<int>INTERVAL_TERMS * n)
            for k in range(INTERVAL_TERMS):
                memcpy(self.recorded + k * n + start, self.terms[k], count * sizeof(double))
        return listen(&self.work, count * (self.size * self.size + 50))

    cdef void restart(self) noexcept nogil:
        Likelihood.restart(self)
        memcpy(self.levels, self.null_levels, self.knots * sizeof(double))

    cdef void move(self, double step) noexcept nogil:
        Likelihood.move(self, step)
        for k in range(self.knots):
            self.levels[k] += step * self.steps[k]

    cdef void finish(self) noexcept nogil:
        cdef double step = self.last_step * self.complete_direction()
        for k in range(self.knots):
            self.levels[k] += step * self.steps[k]
