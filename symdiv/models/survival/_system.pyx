"""Solve with the information of the baseline's levels, under any censoring."""

import numpy as np

from libc.math cimport INFINITY, isfinite
from libc.string cimport memcpy, memset

from symdiv.kernels._abi cimport COUPLING, CURVE_LOWER, CURVE_UPPER, INTERVAL_TERMS
from symdiv.models.survival._sample cimport listen

cdef enum:
    ITERATIONS = 1000

# The share of a side's squared norm, under the preconditioner, that its residual may keep.
cdef double tolerance = 1e-18


cdef class LevelSystem:
    """A diagonal (`sums`) plus a weighted Laplacian, with an edge between each interval's ends.

    Edges between neighbouring levels (`couplings`) make it tridiagonal, and it is solved directly.
    Wider ones (`spans`) would fill a factor in, so they call for conjugate gradients. The
    preconditioner adds the inverses of two tridiagonal bounds. One ties both ends of a span to the
    ground, which suits rough vectors; the other lays it along the gaps that it covers, which suits
    smooth ones. Infinite levels are held fixed. Sides have a row for each of the `size` levels and
    at most `width` columns.
    """

    def __init__(self, Py_ssize_t size, Py_ssize_t rows, Py_ssize_t width):
        cdef double[::1] room = np.empty(2 * rows + 1)
        self.size, self.width, self.arrays, self.spans = size, width, [room], <Span *>&room[0]
        self.sums, self.couplings = np.empty((2, size))
        self.inverses, self.ratios = np.empty((2, 2, size))
        self.vectors, self.scalars = np.empty((4, size * width)), np.empty((4, width))

    def load(
        self, const double[::1] levels, const int[::1] below, const int[::1] above,
        double[:, ::1] terms,
    ):
        """Take the intervals, and their weighted terms in the rows that kernel.h lists."""
        cdef double *rows[<int>INTERVAL_TERMS]
        for k in range(INTERVAL_TERMS):
            rows[k] = &terms[k, 0]
        self.arrays.append(levels)
        self.clear(&levels[0])
        self.add(&below[0], &above[0], rows, below.shape[0])
        self.factor()

    def divide(self, sides):
        """Return the solution for any number of sides."""
        cdef double[:, ::1] some, x
        solution = np.empty(sides.shape)
        for start in range(0, sides.shape[1], self.width):
            some = np.array(sides[:, start:start + self.width], order="C")
            x = np.empty_like(some)
            with nogil:
                self.solve(&some[0, 0], &x[0, 0], x.shape[1])
            solution[:, start:start + self.width] = x
        return solution

    cdef void clear(self, const double *levels) noexcept nogil:
        self.levels, self.spanning = levels, 0
        self.sums[:] = 0
        self.couplings[:] = 0

    cdef void add(
        self, const int *below, const int *above, double **terms, Py_ssize_t count
    ) noexcept nogil:
        for i in range(count):
            self.sums[below[i]] += terms[<int>CURVE_LOWER][i]
            self.sums[above[i]] += terms[<int>CURVE_UPPER][i]
            if above[i] == below[i] + 1:
                self.couplings[below[i]] += terms[<int>COUPLING][i]
            elif terms[<int>COUPLING][i] > 0:
                self.spans[self.spanning] = Span(below[i], above[i], terms[<int>COUPLING][i])
                self.spanning += 1

    cdef bint factor(self) noexcept nogil:
        """Factor the system or its two bounds, and return False if they are not definite."""
        cdef Py_ssize_t i, k, which
        cdef double flow = 0, covering = 0, carried, gap, row_sum, inverse
        cdef bint definite = True
        cdef Span span

        # At first `inverses` holds what the spans add to the row sums, and `ratios` to the
        # couplings. The latter are summed from their changes, beside a count of the spans.
        self.inverses[:, :] = 0
        self.ratios[:, :] = 0
        for i in range(self.spanning):
            span = self.spans[i]
            carried = span.coupling * (self.levels[span.above] - self.levels[span.below])
            self.inverses[0, span.below] += 2 * span.coupling
            self.inverses[0, span.above] += 2 * span.coupling
            self.ratios[0, span.below] += 1
            self.ratios[0, span.above] -= 1
            self.ratios[1, span.below] += carried
            self.ratios[1, span.above] -= carried
        for k in range(self.size - 1):
            covering += self.ratios[0, k]
            flow = max(flow + self.ratios[1, k], 0) if covering else 0
            self.ratios[0, k] = 0
            gap = max(1e-15, self.levels[k + 1] - self.levels[k])
            self.ratios[1, k] = flow / gap if flow else 0

        # As in `_full.pyx`, the row sums are carried forward, so that no pivot cancels.
        for which in range(1 + (self.spanning > 0)):
            carried = 0
            for k in range(self.size):
                row_sum = self.sums[k] + self.inverses[which, k] + carried
                flow = self.couplings[k] + self.ratios[which, k] if k < self.size - 1 else 0
                inverse = 1 / (row_sum + flow) if isfinite(self.levels[k]) else 0
                definite &= 0 <= inverse < INFINITY
                self.inverses[which, k], self.ratios[which, k] = inverse, flow * inverse
                carried = flow * inverse * row_sum
        return definite

    cdef int solve(self, const double *sides, double *x, Py_ssize_t count) except -1 nogil:
        """Solve for `count` sides at once, and return 0 if the system turns out not definite."""
        cdef Py_ssize_t i, j, k, size = self.size * count
        cdef double *residual = &self.vectors[0, 0]
        cdef double *direction = &self.vectors[1, 0]
        cdef double *first = &self.vectors[2, 0]
        cdef double *second = &self.vectors[3, 0]
        cdef double *norms = &self.scalars[0, 0]
        cdef double *goals = &self.scalars[1, 0]
        cdef double *products = &self.scalars[2, 0]
        cdef double *factors = &self.scalars[3, 0]
        cdef bint done

        if not self.spanning:
            memcpy(x, sides, size * sizeof(double))
            self.substitute(0, x, count)
            return 1
        memcpy(residual, sides, size * sizeof(double))
        memset(x, 0, size * sizeof(double))
        memset(direction, 0, size * sizeof(double))
        for iteration in range(ITERATIONS):
            memcpy(first, residual, size * sizeof(double))
            memcpy(second, residual, size * sizeof(double))
            self.substitute(0, first, count)
            self.substitute(1, second, count)
            for i in range(size):
                first[i] += second[i]
            self.dot(first, residual, products, count)
            done = True
            for j in range(count):
                goals[j] = goals[j] if iteration else tolerance * products[j]
                factors[j] = products[j] / norms[j] if iteration and norms[j] > goals[j] else 0
                norms[j] = products[j]
                done &= not norms[j] > goals[j]
            if done:
                break
            for k in range(0, size // count):
                for j in range(count):
                    i = k * count + j
                    direction[i] = first[i] + factors[j] * direction[i]

            self.multiply(direction, first, count)
            self.dot(direction, first, products, count)
            for j in range(count):
                factors[j] = norms[j] / products[j] if norms[j] > goals[j] else 0
                if not 0 <= factors[j] < INFINITY:
                    return 0
            for k in range(self.size):
                for j in range(count):
                    x[k * count + j] += factors[j] * direction[k * count + j]
                    residual[k * count + j] -= factors[j] * first[k * count + j]
            listen(&self.work, 10 * size + 4 * count * self.spanning)
        return 1

    cdef void substitute(self, int which, double *x, Py_ssize_t count) noexcept nogil:
        """Solve in place with one of the tridiagonal factors."""
        cdef Py_ssize_t j, k, last = self.size - 1
        cdef double ratio, inverse
        for k in range(last):
            ratio, inverse = self.ratios[which, k], self.inverses[which, k]
            for j in range(k * count, (k + 1) * count):
                x[j + count] += ratio * x[j]
                x[j] *= inverse
        memset(x + last * count, 0, count * sizeof(double))  # the last level is +∞
        for k in range(last - 1, -1, -1):
            ratio = self.ratios[which, k]
            for j in range(k * count, (k + 1) * count):
                x[j] += ratio * x[j + count]

    cdef void multiply(self, const double *x, double *out, Py_ssize_t count) noexcept nogil:
        cdef Py_ssize_t i, j, k, a, b
        cdef double pull, coupling, row_sum
        memset(out, 0, count * sizeof(double))
        for k in range(self.size - 1):
            coupling, row_sum = self.couplings[k], self.sums[k]
            for j in range(k * count, (k + 1) * count):
                pull = coupling * (x[j] - x[j + count])
                out[j] += row_sum * x[j] + pull
                out[j + count] = -pull
        for i in range(self.spanning):
            a, b = self.spans[i].below * count, self.spans[i].above * count
            coupling = self.spans[i].coupling
            for j in range(count):
                pull = coupling * (x[a + j] - x[b + j])
                out[a + j] += pull
                out[b + j] -= pull

    cdef void dot(
        self, const double *x, const double *y, double *out, Py_ssize_t count
    ) noexcept nogil:
        memset(out, 0, count * sizeof(double))
        for k in range(self.size):
            for j in range(count):
                out[j] += x[k * count + j] * y[k * count + j]
