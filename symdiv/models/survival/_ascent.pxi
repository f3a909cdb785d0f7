# One fit by Newton's method. _newton.pyx includes this.

cpdef enum Status:
    """How a fit ended."""

    CONVERGED = 0
    #: The gradient vanished, but so nearly did the curvature: the data may be separated.
    FLAT = 1
    #: The likelihood stopped improving, or the iterations ran out, with no optimum in sight.
    STALLED = 2
    COLLINEAR = 3


cdef enum:
    ITERATIONS = 300
    HALVINGS = 40
    PANEL = 128

# The share of a feature's variance that the features before it must leave unexplained.
cdef double collinear = 1e-12
COLLINEARITY_TOLERANCE = collinear
# The squared length, in standard errors, of a step that is the last.
cdef double negligible = 1e-12
# The damping that makes a semidefinite information definite, but not an indefinite one.
cdef double least_damping = 1e-6
# A change of a standardised coefficient that only an endless plateau allows.
cdef double far = 20


cdef class Ascent:
    """A damped Newton search on one likelihood's workspace, in the sample's standardised units.

    If a fit seems to be running off to infinity, `separates` is asked about its features, once.
    `tamed` has copies of some columns with their outliers replaced, for a second start.
    """

    cdef Likelihood model
    cdef object separates
    cdef double *factor  # the Cholesky factor of the information
    cdef double *spreads  # the diagonal of that of the Gram matrix
    cdef Py_ssize_t *chosen
    cdef double **tamed
    cdef double *guess
    cdef double objective, loglik, damping, tolerance
    cdef int iterations
    cdef Memo memo  # for the next warm start

    def __init__(self, Likelihood model, separates, dict tamed=None):
        cdef Py_ssize_t j, p = model.sample.features
        self.separates, self.tolerance = separates, negligible
        self.model, self.factor = model, model.allocate(p * p + 2 * p)
        self.spreads, self.chosen = self.factor + p * p, <Py_ssize_t *>(self.factor + p * p + p)
        self.tamed, self.guess = <double **>model.allocate(p), model.allocate(p)
        model.arrays.append(tamed)
        for j in range(p):
            self.tamed[j] = <double *>cnp.PyArray_DATA(tamed[j]) if tamed and j in tamed else NULL

    cdef covariance(self):
        cdef Py_ssize_t j, p = self.model.size, some = PANEL
        covariance = np.zeros((p, p))
        cdef double *inverse = <double *>cnp.PyArray_DATA(covariance)
        for j in range(p):
            inverse[j * p + j] = 1
        for j in range(0, p, some):
            self.solve(inverse + j * p, min(some, p - j))
            listen(&self.model.work, some * p * p)
        covariance = self.model.covariance(covariance)
        return covariance / self.model.sample.weight_scale if self.model.weights else covariance

    cdef void copy_levels(self, double *levels) noexcept nogil:
        for k in range(self.model.knots):
            levels[k] = self.model.levels[k] - self.model.sample.offset_centre

    cdef int run(self, Py_ssize_t p, const double *start) except -1 nogil:
        """Fit the first `p` of the chosen features, and return a Status.

        `start` may hold a coefficient for every feature, to go with the model's present levels.
        """
        cdef int status = Status.STALLED
        cdef double rival
        if not self.choose(p):
            self.model.restart()
            self.loglik, self.iterations = NAN, 0
            return Status.COLLINEAR
        if start != NULL and self.model.concave and not self.model.barred:
            for j in range(p):
                self.model.coef[j] = start[self.chosen[j]]
            self.model.memo, self.memo = self.memo, IGNORE if self.memo == IGNORE else REPLAY
            status = self.maximise()
        if status != Status.CONVERGED:
            rival = -INFINITY
            if self.find_guess() and self.maximise_from(self.guess) <= Status.FLAT:
                rival = self.objective
            status = self.maximise_from(NULL)
            if rival > (self.objective + 1e-6 if status <= Status.FLAT else -INFINITY):
                status = self.maximise_from(self.guess)
        self.loglik = self.model.report(self.objective)
        return status

    cdef int find_guess(self) except -1 nogil:
        """Fit the tamed columns, if any is chosen: outliers can hold a search at a poor optimum."""
        cdef Py_ssize_t j, p = self.model.size
        cdef bint found = False
        for j in range(p):
            if self.tamed[self.chosen[j]] != NULL:
                self.model.columns[j], found = self.tamed[self.chosen[j]], True
        if found:
            found = self.maximise_from(NULL) <= Status.FLAT
            memcpy(self.guess, self.model.coef, p * sizeof(double))
            self.choose(p)
        return found

    cdef int maximise_from(self, const double *coef) except -1 nogil:
        """Search from the baseline of the model without features, and from zero or `coef`."""
        self.model.restart()
        if coef != NULL:
            memcpy(self.model.coef, coef, self.model.size * sizeof(double))
        return self.maximise()

    cdef int maximise(self) except -1 nogil:
        cdef int small_steps = 0
        cdef bint settled, plateau, asked = False
        cdef double decrement, step, size, largest, least = 0

        self.damping = self.model.damping = self.model.last_step = 0
        self.objective = self.model.measure()
        for self.iterations in range(1, ITERATIONS):
            if self.iterations > 8 and not asked and self.is_extreme():
                with gil:
                    asked = True
                    if self.separates(self.features()):
                        return Status.STALLED
            self.objective += self.model.adapt()
            if not self.factor_information(least):
                break
            self.aim()
            decrement, step, settled, largest = self.model.baseline_decrement, 1, True, 0
            for j in range(self.model.size):
                decrement += self.model.gradient[j] * self.model.direction[j]
                size = fabs(self.model.direction[j])
                largest = max(largest, fabs(self.model.coef[j]))
                settled &= size <= 10 * sqrt(self.tolerance) * (1 + fabs(self.model.coef[j]))
                step = min(step, (10 + fabs(self.model.coef[j])) / size)

            if fabs(decrement) < self.tolerance and self.model.baseline_settled:
                # Under truncation, a plateau may reach to infinity without any separation.
                plateau = self.model.kinked and (self.model.concave or largest < 30)
                if settled and self.damping <= least_damping * plateau:
                    if plateau and not self.model.concave and self.is_endless():
                        break
                    Likelihood.move(self.model, 1)
                    self.objective += decrement / 2
                    self.model.last_step = 1  # `finish` moves the baseline, if it is wanted
                    return Status.FLAT if self.damping or self.is_flat() else Status.CONVERGED
                # On the way to infinity the gain vanishes but the steps do not.
                small_steps += decrement < negligible
                if small_steps > 2 + 10 * (self.damping > 0):
                    if self.model.concave and (self.model.kinked or not self.damping):
                        return Status.FLAT  # a plateau, unless the data are separated
                    break
            if self.search(min(step, self.model.complete_direction()), decrement):
                least = 0
            elif self.damping < 1:
                least = max(100 * self.damping, least_damping)
                self.objective = self.model.measure()
            else:
                break
        return Status.STALLED

    cdef int choose(self, Py_ssize_t p) except -1 nogil:
        """Take the first `p` chosen features, and return whether they are independent."""
        cdef Py_ssize_t j, k, n = self.model.sample.rows, width = self.model.sample.features
        cdef const double *gram = self.model.sample.gram_data

        self.model.size = p
        for j in range(p):
            self.model.columns[j] = self.model.sample.z + self.chosen[j] * n
            for k in range(j + 1):
                self.factor[j * p + k] = gram[self.chosen[j] * width + self.chosen[k]]
        if not self.cholesky():
            return False
        for j in range(p):
            self.spreads[j] = self.factor[j * p + j]
            total = gram[self.chosen[j] * (width + 1)]
            if not self.spreads[j] * self.spreads[j] > collinear * total:
                return False
        return True

    cdef int search(self, double step, double decrement) except -1 nogil:
        """Halve the step until the objective gains, up to its rounding error, or else stay."""
        cdef double trial, noise = 1e-11 * (1 + fabs(self.objective))
        if not decrement > -negligible:
            return False
        self.model.move(step)
        for _ in range(HALVINGS):
            trial = self.model.measure()
            if trial >= self.objective + 1e-4 * step * decrement - noise:
                self.objective = trial
                return True
            step /= 2
            self.model.move(-step)
        self.model.move(-step)
        return False

    cdef int factor_information(self, double least) except -1 nogil:
        """Factor the information, with the `least` damping that makes it definite, if any does."""
        cdef double last = self.damping
        cdef Py_ssize_t p = self.model.size

        self.damping = least
        while self.damping < 1e10:
            if self.damping:
                self.model.damping = self.damping
                self.model.measure()
                self.model.damping = 0
            self.model.reduce()
            memcpy(self.factor, self.model.information, p * p * sizeof(double))
            if self.damping and not self.model.damps_rows:
                for j in range(p):
                    self.factor[j * p + j] += self.damping * self.spreads[j] * self.spreads[j]
            if self.model.baseline_definite and self.cholesky():
                return True
            self.damping = max(4 * self.damping, last / 16 if last else 1e-3, least_damping)
        return False

    cdef list features(self):
        return [self.chosen[j] for j in range(self.model.size)]

    cdef bint is_extreme(self) noexcept nogil:
        """Return whether more than a few outliers have enormous linear predictors."""
        cdef double[BLOCK] eta
        cdef Py_ssize_t i, count, start = 0, extreme = 0, n = self.model.sample.rows
        while start < n:
            count = min(n - start, <Py_ssize_t>BLOCK)
            self.model.predict(start, count, eta)
            for i in range(count):
                extreme += fabs(eta[i]) > 50
            start += count
        return extreme > 10 + n // 10

    cdef int is_endless(self) except -1 nogil:
        """Return whether a coefficient can go far without loss. The search is left as it was."""
        cdef Py_ssize_t j
        cdef int side
        for j in range(self.model.size):
            for side in range(-1, 2, 2):
                if self.goes_alone(j, side) or self.goes_with_others(j, side):
                    return True
        self.aim()
        return False

    cdef int goes_alone(self, Py_ssize_t j, int side) except -1 nogil:
        """Raise the risk of all rows but those at one end of a feature, if they all entered late.

        An entry is a row of negative weight. This also finds a plateau from its curved edge.
        """
        cdef const double *z = self.model.columns[j]
        cdef const double *weights = self.model.weights
        cdef double least = INFINITY, net = 0, total = 0, reached
        cdef Py_ssize_t i, n = self.model.sample.rows

        if weights == NULL:
            return False
        for i in range(n):
            least = min(least, side * z[i])
        for i in range(n):
            if side * z[i] > least:
                net, total = net + weights[i], total + fabs(weights[i])
        if fabs(net) > 1e-9 * total:
            return False
        self.shift(j, side * far, -least * far)
        reached = self.model.measure()
        self.shift(j, -side * far, least * far)
        return self.returns_from(reached)

    cdef int goes_with_others(self, Py_ssize_t j, int side) except -1 nogil:
        """Move a coefficient that has no curvature, with the others and the baseline following."""
        cdef double *direction = self.model.direction
        cdef double scale, reached
        cdef Py_ssize_t k

        for k in range(self.model.size):
            direction[k] = k == j
        self.solve(direction, 1)
        if direction[j] * self.spreads[j] * self.spreads[j] < 1e3:
            return False
        self.solve(direction, 1)  # again, to leave only what has no curvature
        scale = side * far / direction[j]
        for k in range(self.model.size):
            direction[k] *= scale
        if self.model.complete_direction() < 1:
            return False
        self.model.move(1)
        reached = self.model.measure()
        self.model.move(-1)
        return self.returns_from(reached)

    cdef void shift(self, Py_ssize_t j, double coef, double level) noexcept nogil:
        cdef double *coefs = self.model.coef
        cdef double *levels = self.model.levels
        coefs[j] += coef
        for k in range(self.model.knots):
            levels[k] += level

    cdef int returns_from(self, double reached) except -1 nogil:
        """Factor again at the optimum, and return whether the objective `reached` was as high."""
        self.model.measure()
        self.factor_information(least_damping if self.damping or self.is_flat() else 0)
        return reached > self.objective - 1e-3

    cdef void aim(self) noexcept nogil:
        """Point the model's direction at the optimum of the factored quadratic."""
        memcpy(self.model.direction, self.model.gradient, self.model.size * sizeof(double))
        self.solve(self.model.direction, 1)

    cdef bint is_flat(self) noexcept nogil:
        for j in range(self.model.size):
            if self.factor[j * self.model.size + j] < 1e-4 * self.spreads[j]:
                return True
        return False

    cdef int cholesky(self) except -1 nogil:
        """Factor in place, a panel at a time so as to hear Ctrl-C, and return if that succeeded."""
        cdef int p = self.model.size, failed = 0, start = 0, size, rest
        cdef double one = 1, minus_one = -1
        cdef double *corner
        cdef double *panel

        while start < p:
            size, corner = min(p - start, <int>PANEL), self.factor + start * (p + 1)
            dpotrf("U", &size, corner, &p, &failed)  # our lower triangle is LAPACK's upper
            start += size
            if failed or start == p:
                break
            rest, panel = p - start, corner + size * p
            dtrsm("L", "U", "T", "N", &size, &rest, &one, corner, &p, panel, &p)
            dsyrk("U", "T", &rest, &size, &minus_one, panel, &p, &one, panel + size, &p)
            listen(&self.model.work, <double>size * rest * rest)
        return not failed

    cdef void solve(self, double *vectors, int count) noexcept nogil:
        cdef int p = self.model.size, failed
        if p:
            dpotrs("U", &p, &count, self.factor, &p, vectors, &p, &failed)
