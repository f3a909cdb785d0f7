"""The full likelihood of right-censored times, with a level of h for each event time."""

from libc.math cimport INFINITY, isfinite
from libc.string cimport memset

from symdiv.kernels._abi cimport (
    COUPLING,
    CURVE_LOWER,
    CURVE_UPPER,
    LOG_MASS,
    SLOPE_LOWER,
    SLOPE_UPPER,
)
from symdiv.models.survival._linked cimport LinkedLikelihood
from symdiv.models.survival._sample cimport BLOCK, Sample

cdef enum:
    SPAN = BLOCK + 8  # room for the levels that one block of rows touches


cdef class FullLikelihood(LinkedLikelihood):
    """Each row contributes the probability of an interval, from one level to the next or to ∞.

    The Hessian is tridiagonal in the levels. Rows come in time order, so each level is eliminated
    once its rows have passed, and a Newton step costs O(n p²) time and O(n) memory.
    """

    # For each row:
    cdef int *slots  # the level that takes its lower end's derivatives; the next takes the upper's
    cdef double *curve_lower
    cdef double *curve_upper
    # For each level:
    cdef double *slopes  # the gradient, after elimination
    cdef double *inverses  # 1 / pivot
    cdef double *ratios  # the multiple of this equation that is added to the next
    # For one block:
    cdef double *borders  # the Hessian between levels and coefficients, SPAN to a column
    cdef const double **border_columns

    def __init__(self, Sample sample, link, shape):
        super().__init__(sample, link, shape)
        cdef Py_ssize_t i, k, survivors, n = sample.rows, width = self.knots + 1

        self.slots = <int *>self.allocate(n // 2 + 1)
        self.curve_lower, self.curve_upper = self.allocate(n), self.allocate(n)
        self.slopes = self.allocate(3 * width)
        self.inverses, self.ratios = self.slopes + width, self.slopes + 2 * width
        self.borders = self.allocate(SPAN * sample.features)
        self.border_columns = <const double **>self.allocate(sample.features)
        for k in range(sample.features):
            self.border_columns[k] = self.borders + k * SPAN

        for k in range(sample.times):
            survivors = sample._first[k] + sample._deaths[k]
            for i in range(sample._first[k], survivors):
                self.slots[i], self.below[i], self.above[i] = k, 0 if sample._opens[k] else k, k + 1
            for i in range(survivors, sample._first[k + 1]):
                self.slots[i], self.below[i], self.above[i] = k + 1, k + 1, self.knots
        self.fit_null()

    cdef void fit_null(self) noexcept nogil:
        """Set the null model's levels from each stratum's Kaplan-Meier curve."""
        cdef Py_ssize_t i, k
        cdef double dying, surviving = 0, weight = 1
        cdef double *odds = self.null_levels + 1

        for k in range(self.sample.times - 1, -1, -1):
            dying, surviving = 0, 0 if self.sample._opens[k + 1] else surviving
            for i in range(self.sample._first[k], self.sample._first[k + 1]):
                weight = 1 if self.weights == NULL else self.weights[i]
                dying += weight if self.slots[i] == k else 0
                surviving += 0 if self.slots[i] == k else weight
            odds[k] = dying / surviving
            surviving += dying
        self.null_levels[0] = 0
        for k in range(self.sample.times):
            if not self.sample._opens[k]:
                odds[k] += odds[k - 1] * (1 + odds[k])
        self.invert_odds()

    cdef double evaluate(self) except? -1 nogil:
        cdef Py_ssize_t start = 0, count, n = self.sample.rows
        cdef double loglik = 0

        # Until a level is eliminated, `inverses` sums its row of the negated Hessian and `ratios`
        # its coupling to the next.
        memset(self.slopes, 0, 3 * (self.knots + 1) * sizeof(double))
        memset(self.borders, 0, SPAN * self.size * sizeof(double))
        self.baseline_decrement, self.baseline_definite = 0, True
        while start < n:
            count = min(n - start, <Py_ssize_t>BLOCK)
            self.terms[<int>CURVE_LOWER] = self.curve_lower + start
            self.terms[<int>CURVE_UPPER] = self.curve_upper + start
            self.find_terms(start, count)
            loglik += self.add_block(start, count)
            if not loglik > -INFINITY:
                break  # the levels are out of order
            self.eliminate(
                self.slots[start], self.slots[start + count] if start + count < n else self.knots
            )
            start += count
        return loglik

    cdef double add_block(self, Py_ssize_t start, Py_ssize_t count) noexcept nogil:
        """Add the derivatives of the rows in `terms`, and return their log-likelihood."""
        cdef Py_ssize_t i, j, k, p = self.size
        cdef const int *slots = self.slots + start
        cdef const double **z = self.block
        cdef const double *slope_lower = self.terms[<int>SLOPE_LOWER]
        cdef const double *slope_upper = self.terms[<int>SLOPE_UPPER]
        cdef const double *curve_lower = self.curve_lower + start
        cdef const double *curve_upper = self.curve_upper + start
        cdef double *border
        cdef double loglik = 0, to_lower, to_upper, value

        # An infinite end has no derivatives, so it adds zeros to whichever level is in its slot.
        for i in range(count):
            k = slots[i]
            loglik += self.terms[<int>LOG_MASS][i]
            to_lower, to_upper = slope_lower[i], slope_upper[i]
            self.slopes[k] += to_lower
            self.slopes[k + 1] += to_upper
            self.eta[i] = to_lower + to_upper
            to_lower, to_upper = curve_lower[i], curve_upper[i]
            self.inverses[k] += to_lower
            self.inverses[k + 1] += to_upper
            self.scratch[i] = to_lower + to_upper
            self.ratios[k] += self.terms[<int>COUPLING][i]
            border = self.borders + (k - slots[0])
            for j in range(p):
                value = z[j][i]
                border[j * SPAN] += to_lower * value
                border[j * SPAN + 1] += to_upper * value
        self.kernels.project(z, self.eta, p, count, self.gradient)
        self.kernels.gram(z, self.scratch, p, count, self.information)
        return loglik

    cdef void eliminate(self, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        """Eliminate the levels from `start` to `stop`, whose rows have all been added.

        A pivot is its row sum plus its coupling. Carrying the row sums forward avoids the
        subtraction in the usual recurrence, which would cancel where event times are dense.
        """
        cdef Py_ssize_t i, j, k, p = self.size, count = stop - start
        cdef double[SPAN] weights, scaled_slopes
        cdef double row_sum = self.inverses[start], slope = self.slopes[start]
        cdef double inverse, coupling, ratio, decrement = 0
        cdef double *border

        if count <= 0:
            return
        for i in range(count):
            k = start + i
            coupling = self.ratios[k]
            inverse = 1 / (row_sum + coupling) if isfinite(self.levels[k]) else 0
            self.baseline_definite &= 0 <= inverse < INFINITY
            ratio = coupling * inverse
            self.inverses[k], self.ratios[k], self.slopes[k] = inverse, ratio, slope
            weights[i], scaled_slopes[i] = -inverse, -inverse * slope
            decrement -= scaled_slopes[i] * slope
            row_sum = self.inverses[k + 1] + (coupling * row_sum) * inverse
            slope = self.slopes[k + 1] + ratio * slope
            for j in range(p):
                self.borders[j * SPAN + i + 1] += ratio * self.borders[j * SPAN + i]
        self.inverses[stop], self.slopes[stop] = row_sum, slope
        self.baseline_decrement += decrement
        self.kernels.project(self.border_columns, scaled_slopes, p, count, self.gradient)
        self.kernels.gram(self.border_columns, weights, p, count, self.information)
        for j in range(p):
            border = self.borders + j * SPAN
            border[0], border[1] = border[count], border[count + 1]
            memset(border + 2, 0, count * sizeof(double))

    cdef double complete_direction(self) noexcept nogil:
        cdef Py_ssize_t i, k, count, start = 0
        cdef double *steps = self.steps
        cdef double carried = 0

        memset(steps, 0, (self.knots + 1) * sizeof(double))
        while start < self.sample.rows:
            count = min(self.sample.rows - start, <Py_ssize_t>BLOCK)
            self.kernels.combine(self.rows_from(start), self.direction, self.size, count, self.eta)
            for i in range(count):
                k = self.slots[start + i]
                steps[k] += self.curve_lower[start + i] * self.eta[i]
                steps[k + 1] += self.curve_upper[start + i] * self.eta[i]
            start += count
        for k in range(1, self.knots):
            carried = steps[k] + self.ratios[k - 1] * carried
            steps[k] = (self.slopes[k] - carried) * self.inverses[k]
        carried = 0
        for k in range(self.knots - 1, 0, -1):
            carried = steps[k] + self.ratios[k] * carried
            steps[k] = carried
        return 1
