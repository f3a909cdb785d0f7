/* Scalar arithmetic on the unevaluated sum of two doubles, good to about 95 bits. Kernels use it
 * next to the edge of a finite domain, where one rounding would decide between a number and inf. */
#ifndef SYMDIV_DOUBLE_DOUBLE_H
#define SYMDIV_DOUBLE_DOUBLE_H

#include <math.h>

typedef struct {
    double high, low;
} dd;

static inline dd dd_set(double x) { return (dd){x, 0}; }

static inline dd exact_sum(double a, double b) {
    const double sum = a + b, part = sum - a;
    return (dd){sum, (a - (sum - part)) + (b - part)};
}

static inline dd dd_add(dd a, dd b) {
    const dd sum = exact_sum(a.high, b.high);
    return exact_sum(sum.high, sum.low + (a.low + b.low));
}

static inline dd dd_mul(dd a, dd b) {
    const double product = a.high * b.high;
    return exact_sum(product, fma(a.high, b.high, -product) + (a.high * b.low + a.low * b.high));
}

static inline dd dd_ratio(double a, double b) {
    const double ratio = a / b;
    return (dd){ratio, fma(-ratio, b, a) / b};
}

/* Halve x until it is small, and sum the Taylor series of expm1 there. */
static inline dd expm1_halved(dd x, int *halvings) {
    for (*halvings = 0; fabs(x.high) > 0.125 && *halvings < 16; ++*halvings)
        x = dd_mul(x, dd_set(0.5));
    dd sum = dd_set(1);
    for (int k = 20; k > 1; k--) sum = dd_add(dd_set(1), dd_mul(dd_mul(x, dd_ratio(1, k)), sum));
    return dd_mul(x, sum);
}

static inline dd dd_expm1(dd x) {
    int halvings;
    dd y = expm1_halved(x, &halvings);
    while (halvings--) y = dd_mul(y, dd_add(y, dd_set(2)));
    return y;
}

static inline dd dd_exp(dd x) {
    int halvings;
    dd y = dd_add(dd_set(1), expm1_halved(x, &halvings));
    while (halvings--) y = dd_mul(y, y);
    return y;
}

#endif
