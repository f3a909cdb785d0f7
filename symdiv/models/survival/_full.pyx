"""The full likelihood of G⁻¹(F(t | z)) = h(t) + β'z, with an intercept h for each event time."""

from libc.math cimport INFINITY, fabs, log
from libc.string cimport memcpy, memset

from symdiv.kernels._abi cimport (
    COUPLING,
    CURVE_LOWER,
    CURVE_UPPER,
    INTERVAL_TERMS,
    LOG_MASS,
    SLOPE_LOWER,
    SLOPE_UPPER,
    interval_kernel,
)
from symdiv.kernels._tables cimport LinkKernels
from symdiv.models.survival._likelihood cimport Likelihood
from symdiv.models.survival._sample cimport BLOCK, Sample

cdef enum:
    SPAN = BLOCK + 8  # room for the intercepts that one block of rows touches


cdef class FullLikelihood(Likelihood):
    """Each row contributes the probability of an interval, from one intercept to the next or to ∞.

    The Hessian is tridiagonal in the intercepts. Rows come in time order, so each intercept is
    eliminated once its rows have passed, and a Newton step costs O(n p²) time and O(n) memory.
    """

    cdef interval_kernel interval
    cdef int last  # the last finite intercept; intercept 0 is -∞ and those after `last` are +∞
    cdef int *below  # for each row, the intercept at the lower end of its interval
    cdef int *above
    cdef double *curve_lower
    cdef double *curve_upper
    # For each intercept:
    cdef double *null_intercepts
    cdef double *intercepts
    cdef double *steps
    cdef double *slopes  # the gradient, after elimination
    cdef double *inverses  # 1 / pivot
    cdef double *ratios  # the multiple of this equation that is added to the next
    # For one block:
    cdef double *borders  # the Hessian between intercepts and coefficients, SPAN to a column
    cdef const double **border_columns
    cdef double[BLOCK] lower, upper, eta, scratch
    cdef double[INTERVAL_TERMS][BLOCK] storage
    cdef double *terms[INTERVAL_TERMS]

    def __init__(self, Sample sample, LinkKernels link):
        super().__init__(sample)
        cdef Py_ssize_t i, k, n = sample.rows, width = sample.times + 2
        cdef bint event

        self.interval = link.interval
        self.below = <int *>self.allocate(n)
        self.above = self.below + n
        self.curve_lower, self.curve_upper = self.allocate(n), self.allocate(n)
        self.null_intercepts, self.intercepts = self.allocate(width), self.allocate(width)
        self.steps, self.slopes = self.allocate(width), self.allocate(width)
        self.inverses, self.ratios = self.allocate(width), self.allocate(width)
        self.borders = self.allocate(SPAN * sample.features)
        self.border_columns = <const double **>self.allocate(sample.features)
        for k in range(sample.features):
            self.border_columns[k] = self.borders + k * SPAN
        for k in range(INTERVAL_TERMS):
            self.terms[k] = self.storage[k]

        for k in range(sample.times):
            for i in range(sample._first[k], sample._first[k + 1]):
                event = i < sample._first[k] + sample._deaths[k]
                self.below[i] = k + 1 - event
                self.above[i] = k + 1 if event else sample.times + 1
        self.last = self.below[n - 1]
        self.fit_null()

    cdef void fit_null(self) noexcept nogil:
        """Set the intercepts to G⁻¹ of Kaplan-Meier's curve, by Newton's method on a log tail."""
        cdef double[BLOCK] targets
        cdef bint[BLOCK] on_left
        cdef double survival = 1, change, size, largest
        cdef double *h = self.null_intercepts + 1
        cdef Py_ssize_t i, k, count, start = 0

        self.null_intercepts[0], h[self.last], h[self.sample.times] = -INFINITY, INFINITY, INFINITY
        while start < self.last:
            count = min(self.last - start, <Py_ssize_t>BLOCK)
            for i in range(count):
                k = start + i
                survival *= 1 - <double>self.sample._deaths[k] / (
                    self.sample.rows - self.sample._first[k]
                )
                on_left[i] = survival > 0.5
                targets[i] = log(min(survival, 1 - survival))
                h[k] = log((1 - survival) / survival)
            for _ in range(100):
                for i in range(count):
                    self.lower[i] = -INFINITY if on_left[i] else h[start + i]
                    self.upper[i] = h[start + i] if on_left[i] else INFINITY
                self.interval(self.lower, self.upper, self.terms, count)
                largest = 0
                for i in range(count):
                    change = (targets[i] - self.terms[<int>LOG_MASS][i]) / (
                        self.terms[<int>SLOPE_LOWER][i] + self.terms[<int>SLOPE_UPPER][i]
                    )
                    size = 1 + fabs(h[start + i])
                    h[start + i] += max(-size, min(change, size))
                    largest = max(largest, fabs(change) / size)
                if largest < 1e-7:
                    break
            start += count

    cdef void restart(self) noexcept nogil:
        Likelihood.restart(self)
        memcpy(self.intercepts, self.null_intercepts, (self.sample.times + 2) * sizeof(double))

    cdef double evaluate(self) noexcept nogil:
        cdef Py_ssize_t start = 0, count, n = self.sample.rows
        cdef size_t width = (self.sample.times + 2) * sizeof(double)
        cdef double loglik = 0

        # Until an intercept is eliminated, `inverses` sums its row of the negated Hessian and
        # `ratios` its coupling to the next.
        memset(self.slopes, 0, width)
        memset(self.inverses, 0, width)
        memset(self.ratios, 0, width)
        memset(self.borders, 0, SPAN * self.size * sizeof(double))
        self.baseline_decrement, self.baseline_definite = 0, True
        while start < n:
            count = min(n - start, <Py_ssize_t>BLOCK)
            loglik += self.add_block(start, count)
            if not loglik > -INFINITY:
                break  # the intercepts are out of order
            self.eliminate(
                self.below[start], self.below[start + count] if start + count < n else self.last + 1
            )
            start += count
        return loglik

    cdef double add_block(self, Py_ssize_t start, Py_ssize_t count) noexcept nogil:
        """Add the derivatives of some rows, and return their log-likelihood."""
        cdef Py_ssize_t i, j, k, p = self.size
        cdef const int *below = self.below + start
        cdef const double **z = self.rows_from(start)
        cdef const double *slope_lower = self.terms[<int>SLOPE_LOWER]
        cdef const double *slope_upper = self.terms[<int>SLOPE_UPPER]
        cdef double *curve_lower = self.curve_lower + start
        cdef double *curve_upper = self.curve_upper + start
        cdef double *border
        cdef double loglik = 0, to_lower, to_upper, value

        self.kernels.combine(z, self.coef, p, count, self.eta)
        for i in range(count):
            self.lower[i] = self.intercepts[below[i]] + self.eta[i]
            self.upper[i] = self.intercepts[self.above[start + i]] + self.eta[i]
        self.terms[<int>CURVE_LOWER], self.terms[<int>CURVE_UPPER] = curve_lower, curve_upper
        self.interval(self.lower, self.upper, self.terms, count)

        if self.use_outer_products:
            for i in range(count):
                to_lower, to_upper = slope_lower[i], slope_upper[i]
                curve_lower[i] = to_lower * (to_lower + to_upper)
                curve_upper[i] = to_upper * (to_lower + to_upper)
                self.terms[<int>COUPLING][i] = -to_lower * to_upper

        # An infinite end has no derivatives, so a censored row adds zeros to the next intercept.
        for i in range(count):
            k = below[i]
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
            border = self.borders + (k - below[0])
            for j in range(p):
                value = z[j][i]
                border[j * SPAN] += to_lower * value
                border[j * SPAN + 1] += to_upper * value
        self.kernels.project(z, self.eta, p, count, self.gradient)
        self.kernels.gram(z, self.scratch, p, count, self.information)
        return loglik

    cdef void eliminate(self, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        """Eliminate the intercepts from `start` to `stop`, whose rows have all been added.

        A pivot is its row sum plus its coupling. Carrying the row sums forward avoids the
        subtraction in the usual recurrence, which would cancel where event times are dense.
        """
        cdef Py_ssize_t i, j, k, p = self.size, count = stop - start
        cdef double[SPAN] weights, scaled_slopes
        cdef double row_sum, inverse, ratio
        cdef double *border

        if count <= 0:
            return
        for i in range(count):
            k = start + i
            row_sum = self.inverses[k]
            inverse = 1 / (row_sum + self.ratios[k]) if k else 0
            self.baseline_definite &= 0 <= inverse < INFINITY
            ratio = self.ratios[k] * inverse
            self.inverses[k], self.ratios[k] = inverse, ratio
            self.inverses[k + 1] += ratio * row_sum
            self.slopes[k + 1] += ratio * self.slopes[k]
            weights[i], scaled_slopes[i] = -inverse, -inverse * self.slopes[k]
            self.baseline_decrement -= scaled_slopes[i] * self.slopes[k]
            for j in range(p):
                self.borders[j * SPAN + i + 1] += ratio * self.borders[j * SPAN + i]
        self.kernels.project(self.border_columns, scaled_slopes, p, count, self.gradient)
        self.kernels.gram(self.border_columns, weights, p, count, self.information)
        for j in range(p):
            border = self.borders + j * SPAN
            border[0], border[1] = border[count], border[count + 1]
            memset(border + 2, 0, count * sizeof(double))

    cdef void complete_direction(self) noexcept nogil:
        cdef Py_ssize_t i, k, count, start = 0
        cdef double *steps = self.steps
        cdef double carried = 0

        memset(steps, 0, (self.last + 2) * sizeof(double))
        while start < self.sample.rows:
            count = min(self.sample.rows - start, <Py_ssize_t>BLOCK)
            self.kernels.combine(self.rows_from(start), self.direction, self.size, count, self.eta)
            for i in range(count):
                k = self.below[start + i]
                steps[k] += self.curve_lower[start + i] * self.eta[i]
                steps[k + 1] += self.curve_upper[start + i] * self.eta[i]
            start += count
        for k in range(1, self.last + 1):
            carried = steps[k] + self.ratios[k - 1] * carried
            steps[k] = (self.slopes[k] - carried) * self.inverses[k]
        carried = 0
        for k in range(self.last, 0, -1):
            carried = steps[k] + self.ratios[k] * carried
            steps[k] = carried

    cdef void move(self, double step) noexcept nogil:
        Likelihood.move(self, step)
        for k in range(1, self.last + 1):
            self.intercepts[k] += step * self.steps[k]
