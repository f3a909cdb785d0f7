"""Operations on small dense matrices, stored by rows."""

from libc.math cimport isfinite, log, sqrt
from scipy.linalg.cython_blas cimport dgemm
from scipy.linalg.cython_lapack cimport dposv


cdef inline void add(double factor, const double *x, Py_ssize_t n, double *out) noexcept nogil:
    for j in range(n):
        out[j] += factor * x[j]


cdef inline double dot(const double *x, const double *y, Py_ssize_t n) noexcept nogil:
    cdef double total = 0
    for j in range(n):
        total += x[j] * y[j]
    return total


cdef inline void apply(
    const double *matrix, const double *x, Py_ssize_t rows, Py_ssize_t n, double *out
) noexcept nogil:
    for a in range(rows):
        out[a] = dot(matrix + a * n, x, n)


cdef inline double sweep(double *matrix, Py_ssize_t n, Py_ssize_t c) noexcept nogil:
    """Take a step of Gauss-Jordan inversion, which undoes itself, and return the pivot's log."""
    cdef double *row = matrix + c * n
    cdef double pivot = row[c], inverse = 1 / pivot
    row[c] = 1
    for b in range(n):
        row[b] *= inverse
    for a in range(n):
        if a != c:
            factor, matrix[a * n + c] = matrix[a * n + c], 0
            add(-factor, row, n, matrix + a * n)
    return log(pivot)


cdef inline void sandwich(double *outer, double *inner, int n, double *half) noexcept nogil:
    """Multiply a symmetric matrix by another on both sides, in place. `half` is overwritten."""
    cdef double one = 1, zero = 0
    dgemm("N", "N", &n, &n, &n, &one, outer, &n, inner, &n, &zero, half, &n)
    dgemm("N", "N", &n, &n, &n, &one, half, &n, outer, &n, &zero, inner, &n)


cdef inline void take_step(
    int size, double *information, double *gradient, double longest, double *x
) noexcept nogil:
    """Move `x` by a Newton step of bounded length. The other two arrays are overwritten."""
    cdef int j, failed, one = 1
    cdef double length = 0
    for j in range(size):
        information[j * size + j] += 1e-9 * (information[j * size + j] + 1)  # for an empty class
    dposv("U", &size, &one, information, &size, gradient, &size, &failed)
    for j in range(size):
        length += gradient[j] * gradient[j]
    if not failed and isfinite(length):
        for j in range(size):
            x[j] += gradient[j] * min(1.0, longest / sqrt(length + 1e-300))
