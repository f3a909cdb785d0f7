/* What the vector code offers its callers. Nothing here depends on the instruction set. */
#ifndef SYMDIV_KERNEL_H
#define SYMDIV_KERNEL_H

#include <stddef.h>

/* A divergence at n points and one order. `in` has an array for each parameter; `out` may be one
 * of them. */
typedef void (*divergence_kernel)(const double **in, double order, double *out, size_t n);

/* The terms of log P(lower < X <= upper) at n intervals, whose ends may be infinite. `out` has an
 * array for each term, in the order of the enumeration below. If the law has a shape, `shape` holds
 * it and then the SERIES_TERMS coefficients that were fitted to its tail. */
typedef void (*interval_kernel)(const double *lower, const double *upper, double **out,
                                size_t n, const double *shape);
enum { SERIES_TERMS = 44 };

/* The negated Hessian in (lower, upper) comes as its row sums and the mixed derivative. Its own
 * entries grow like 1/width^2 and would lose the row sums to rounding. */
enum { LOG_MASS, SLOPE_LOWER, SLOPE_UPPER, CURVE_LOWER, CURVE_UPPER, COUPLING, INTERVAL_TERMS };

typedef struct {
    divergence_kernel kl, kl_reverse, renyi, renyi_reverse; /* NULL with no closed form */
    interval_kernel interval; /* NULL unless the link is a location link */
} link_kernels;

/* Operations on p columns of length n; see columns.h. */
typedef struct {
    void (*combine)(const double **columns, const double *factors, size_t p, size_t n,
                    double *out);
    void (*project)(const double **columns, const double *weights, size_t p, size_t n,
                    double *out);
    void (*gram)(const double **columns, const double *weights, size_t p, size_t n,
                 double *out);
} column_kernels;

typedef struct {
    const link_kernels *links;
    column_kernels columns;
} kernel_set;

extern const kernel_set symdiv_baseline, symdiv_avx2, symdiv_avx512;

#if defined(__x86_64__)
#define SYMDIV_HAS_AVX2 (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
#define SYMDIV_HAS_AVX512 (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq"))
#else
#define SYMDIV_HAS_AVX2 0
#define SYMDIV_HAS_AVX512 0
#endif

#endif
