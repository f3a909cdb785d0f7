"""The divergences of multivariate normal distributions.

With cov2 = L L', let E = L⁻¹ (cov - cov2) L⁻ᵀ, δ = L⁻¹ (mean - mean2), s = 1 - q and
g(E) = tr E - log det(I + E). Twice the divergence is g(E) - g(sE) / s + q δ' (I + sE)⁻¹ δ. The
Cholesky factor of I + E gives g as a sum of terms that are never negative, so close pairs keep
their digits.
"""

from cpython.exc cimport PyErr_CheckSignals
from libc.float cimport DBL_EPSILON, LDBL_EPSILON
from libc.math cimport INFINITY, NAN, fabs, isnan, log, log1p, sqrt, sqrtl
from scipy.linalg.cython_blas cimport dtrsm
from scipy.linalg.cython_lapack cimport dpotrf

import numpy as np

ctypedef fused real:
    double
    long double

cdef enum:
    SMALL = 24  # From this dimension up, LAPACK is faster, and more digits would take too long.

cdef struct Normal:
    const double *mean
    const double *cov

cdef struct Spread:  # a term that depends on the covariances alone
    double value
    double loss  # the factor by which rounding errors have grown


cdef bint factor(real *a, int d) noexcept nogil:
    """Overwrite a lower triangle with its Cholesky factor, if it has one."""
    cdef int info
    cdef real total
    if real is double and d >= SMALL:
        dpotrf("U", &d, a, &d, &info)
        return info == 0
    for i in range(d):
        for j in range(i + 1):
            total = a[i * d + j]
            for k in range(j):
                total -= a[i * d + k] * a[j * d + k]
            if j < i:
                a[i * d + j] = total / a[j * d + j]
            elif total > 0:
                a[i * d + i] = sqrt(total) if real is double else sqrtl(total)
            else:
                return False
    return True


cdef void solve(real *lower, real *rows, int d, int count) noexcept nogil:
    """Multiply each of `count` vectors by the inverse of a lower triangle."""
    cdef double one = 1
    cdef real total, inverse
    if real is double and d >= SMALL:
        dtrsm("L", "U", "T", "N", &d, &count, &one, lower, &d, rows, &d)
        return
    for i in range(d):
        inverse = 1 / lower[i * d + i]
        for j in range(count):
            total = rows[j * d + i]
            for k in range(i):
                total -= lower[i * d + k] * rows[j * d + k]
            rows[j * d + i] = total * inverse


cdef double load_factor(const double *cov, real *a, int d) except -1:
    """Factor a covariance, and return how nearly singular it is. That is NaN if it has a NaN."""
    cdef double loss = 0, lower, upper
    for i in range(d):
        for j in range(i + 1):
            lower, upper = cov[i * d + j], cov[j * d + i]
            if lower != upper:
                if isnan(lower + upper):
                    return NAN
                if fabs(lower - upper) > 1e-6 * sqrt(cov[i * d + i]) * sqrt(cov[j * d + j]):
                    raise ValueError("cov must be symmetric")
            a[i * d + j] = lower + (<real>upper - lower) / 2
    if not factor(a, d):
        raise ValueError("cov must be positive definite")
    for i in range(d):
        loss += cov[i * d + i] / (a[i * d + i] * a[i * d + i])
    return loss


cdef inline double shortfall(double e) noexcept nogil:
    """Return e - log(1 + e)."""
    cdef double t = e / (2 + e), z = t * t
    if fabs(e) > 0.05:
        return e - log1p(e)
    return t * (e - 2 * z * (1 / 3.0 + z * (1 / 5.0 + z * (1 / 7.0 + z * (1 / 9.0 + z / 11.0)))))


cdef Spread perturb(const real *e, real s, real *a, int d, bint near) noexcept:
    """Factor I + sE into `a`. Return g(sE) if `near`, and else the log determinant."""
    cdef double total = 0, loss = 0, step
    cdef real squares
    for i in range(d):
        for j in range(i + 1):
            a[i * d + j] = s * e[i * d + j] + (i == j)
    if not factor(a, d):
        return Spread(NAN, INFINITY)
    for i in range(d):
        squares = 0
        for j in range(i):
            squares += a[i * d + j] * a[i * d + j]
        step = s * e[i * d + i] - squares
        total += shortfall(step) + squares if near else log1p(step)
        loss += (1 + fabs(s * e[i * d + i])) / (a[i * d + i] * a[i * d + i])
    return Spread(total, loss)


cdef Spread spread(Normal p, Normal r, double s, real *work, int d) except *:
    """Return g(E) - g(sE) / s, and leave the factors of cov2 and of I + sE in `work`."""
    cdef real *second = work
    cdef real *mixed = work + d * d
    cdef real *e = work + 2 * d * d
    cdef real trace = 0
    cdef double size = 0, value = 0, ratio, product = 1
    cdef Spread part
    cdef double loss = load_factor(r.cov, second, d) + load_factor(p.cov, mixed, d)
    for i in range(d):
        for j in range(d):
            e[i * d + j] = (
                (<real>p.cov[i * d + j] - r.cov[i * d + j])
                + (<real>p.cov[j * d + i] - r.cov[j * d + i])
            ) / 2
    solve(second, e, d, d)
    for i in range(d):
        for j in range(i):
            e[i * d + j], e[j * d + i] = e[j * d + i], e[i * d + j]
    solve(second, e, d, d)
    for i in range(d):
        trace += e[i * d + i]
        for j in range(d):
            size += e[i * d + j] * e[i * d + j]

    cdef bint near = size < 0.5
    if near:
        value = perturb(e, <real>1, mixed, d, True).value
    else:
        for i in range(d):
            ratio = second[i * d + i] / mixed[i * d + i]
            if 1e-100 < ratio < 1e100 and 1e-100 < product < 1e100:
                product *= ratio
            else:
                value += 2 * (log(second[i * d + i]) - log(mixed[i * d + i]))
        value += 2 * log(product) + (trace if s == 0 else 0)
    if s != 0 and not isnan(loss):
        part = perturb(e, <real>s, mixed, d, near)
        if isnan(part.value):  # It is surely infinite only if it is so at a slightly lower order.
            part = perturb(e, <real>(s * max(1 - 1e-12 * loss, 0)), mixed, d, near)
            return Spread(INFINITY, loss if isnan(part.value) else INFINITY)
        value, loss = value + (-part.value if near else part.value) / s, loss + part.loss
    return Spread(value, loss)


cdef double distance(Normal p, Normal r, double s, real *work, int d) noexcept:
    """Return δ' (I + sE)⁻¹ δ."""
    cdef real *delta = work + 3 * d * d
    cdef double total = 0
    for i in range(d):
        delta[i] = <real>p.mean[i] - r.mean[i]
    solve(work, delta, d, 1)
    if s != 0:
        solve(work + d * d, delta, d, 1)
    for i in range(d):
        total += delta[i] * delta[i]
    return total


def divergences(
    const double[:, :] mean, const double[:, :, :] cov, const double[:, :] mean2,
    const double[:, :, :] cov2, const double[:] orders,
):
    """Return each pair's divergence, or -1 where it needs more digits. Members are contiguous."""
    cdef int d = mean.shape[1]
    cdef double[::1] values = np.empty(orders.shape[0]), rough = np.empty(3 * d * d + d)
    cdef long double[::1] fine = np.empty(3 * d * d + d if d < SMALL else 1, np.longdouble)
    cdef bint shared = cov.strides[0] == cov2.strides[0] == 0, refined = False
    cdef Normal p, r
    cdef Spread found
    cdef double q, s, weight, value
    for i in range(orders.shape[0]):
        if i % 1024 == 0 or d >= SMALL:
            PyErr_CheckSignals()
        p, r = Normal(&mean[i, 0], &cov[i, 0, 0]), Normal(&mean2[i, 0], &cov2[i, 0, 0])
        q = orders[i]
        s, weight = 1 - q, 0.5
        if q < 0.5:  # K_q(p : r) is q / (1 - q) times K_(1-q)(r : p).
            p, r, s, weight = r, p, q, q / (1 - q) / 2
        if not (shared and i and q == orders[i - 1]):
            found = spread(p, r, s, &rough[0], d)
            refined = d < SMALL and found.loss * DBL_EPSILON > 5e-14
            if refined:
                found = spread(p, r, s, &fine[0], d)
        value = distance(p, r, s, &fine[0], d) if refined else distance(p, r, s, &rough[0], d)
        if found.value == INFINITY:
            value = NAN if isnan(mean[i, 0] + mean2[i, 0]) else 0
        values[i] = weight * (found.value + (1 - s) * value)
        if refined and found.loss * LDBL_EPSILON > 5e-14:
            values[i] = -1
    return values.base
