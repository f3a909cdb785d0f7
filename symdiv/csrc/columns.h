/* Products with a block of p columns of length n, each given by its own pointer, so that a fit can
 * use any subset of a design matrix without copying it. A block should fit in the cache. */
#ifndef SYMDIV_COLUMNS_H
#define SYMDIV_COLUMNS_H

#include "vector.h"

/* out = X factors */
KERNEL void combine(const double **columns, const double *factors, size_t p, size_t n,
                    double *out) {
    for (size_t i = 0; i < n; i += LANES) {
        vd sum = v_set(0);
        for (size_t j = 0; j < p; j++)
            sum = v_fma(v_load(columns[j] + i, n - i, 0), v_set(factors[j]), sum);
        v_store(out + i, n - i, sum);
    }
}

/* out += X' (a b), or X' a if b is NULL. Four columns at a time share the loads of a and b. */
INLINE void add_products(const double **columns, const double *a, const double *b, size_t p,
                         size_t n, double *out) {
    for (size_t j = 0; j < p; j += 4) {
        const double *x[4];
        vd sums[4];
        for (size_t k = 0; k < 4; k++) {
            x[k] = columns[j + k < p ? j + k : j];
            sums[k] = v_set(0);
        }
        for (size_t i = 0; i < n; i += LANES) {
            const vd weight = b ? v_load(a + i, n - i, 0) * v_load(b + i, n - i, 0)
                                : v_load(a + i, n - i, 0);
            for (size_t k = 0; k < 4; k++)
                sums[k] = v_fma(v_load(x[k] + i, n - i, 0), weight, sums[k]);
        }
        for (size_t k = 0; k < 4; k++)
            if (j + k < p) out[j + k] += v_sum(sums[k]);
    }
}

/* out += X' weights */
KERNEL void project(const double **columns, const double *weights, size_t p, size_t n,
                    double *out) {
    add_products(columns, weights, NULL, p, n, out);
}

/* out += X' diag(weights) X, in the lower triangle of a row-major p by p matrix */
KERNEL void gram(const double **columns, const double *weights, size_t p, size_t n,
                 double *out) {
    for (size_t j = 0; j < p; j++)
        add_products(columns, weights, columns[j], j + 1, n, out + j * p);
}

#endif
