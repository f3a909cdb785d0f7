/* The arithmetic under ball.h, on unevaluated sums of two doubles. rough.h has the same names. */
#include "../elementary.h"
#include "../generated/series.h"
#include "table.h"

#define UNIT 0x1p-102
#define OPERATION OUTLINED
#define STIRLING_TERMS 14
#define STIRLING_START 24

typedef struct {
    vd high, low;
} real;

INLINE real r_make(vd high, vd low) { return (real){high, low}; }
INLINE vd r_high(real x) { return x.high; }
INLINE vd r_low(real x) { return x.low; }

INLINE real two_sum(vd a, vd b) {
    const vd sum = a + b, part = sum - a;
    return (real){sum, (a - (sum - part)) + (b - part)};
}

INLINE real renormalise(vd high, vd low) {
    const vd sum = high + low;
    return (real){sum, low - (sum - high)};
}

INLINE real two_product(vd a, vd b) {
    const vd product = a * b;
#if LANES > 2 || defined(__aarch64__)
    return (real){product, v_fma(a, b, -product)};
#else /* Without a fused multiply-add, multiply halves of 26 bits, whose products are exact. */
    const vd big_a = a * (0x1p27 + 1), a1 = big_a - (big_a - a), a2 = a - a1;
    const vd big_b = b * (0x1p27 + 1), b1 = big_b - (big_b - b), b2 = b - b1;
    return (real){product, (((a1 * b1 - product) + a1 * b2) + a2 * b1) + a2 * b2};
#endif
}

INLINE real r_add(real a, real b) {
    const real highs = two_sum(a.high, b.high), lows = two_sum(a.low, b.low);
    const real sum = renormalise(highs.high, highs.low + lows.high);
    return renormalise(sum.high, sum.low + lows.low);
}

INLINE real r_mul(real a, real b) {
    const real product = two_product(a.high, b.high);
    return renormalise(product.high, v_fma(a.high, b.low, v_fma(a.low, b.high, product.low)));
}

/* Its error is relative to the larger of its two terms, and not to their sum. */
INLINE real r_fma(real a, real b, real c) {
    const real product = two_product(a.high, b.high), sum = two_sum(product.high, c.high);
    const vd low = v_fma(a.high, b.low, v_fma(a.low, b.high, product.low + c.low));
    return renormalise(sum.high, sum.low + low);
}

OPERATION real r_div(real a, real b) {
    const vd first = a.high / b.high;
    return renormalise(first, r_fma((real){-first}, b, a).high / b.high);
}

/* Write exp(x) as 2^k (1 + p), and return p: sum the series at a sixteenth, and square back. */
OPERATION real fine_exp_reduced(real x, vd *k) {
    const vd high = v_clamp(x.high, -750, 710);
    x = (real){high, v_select(v_eq(high, x.high), x.low, v_set(0))};
    *k = v_round(high * LOG2_E);
    real r = r_fma((real){-*k}, (real){v_set(LN2[0]), v_set(LN2[1])}, x), sum = {v_set(0)};
    r = (real){r.high / 16, r.low / 16};
    for (int j = EXP_TERMS - 1; j >= 0; j--)
        sum = r_fma(sum, r, (real){v_set(EXPREL[j][0]), v_set(EXPREL[j][1])});
    real p = r_mul(sum, r);
    for (int j = 0; j < 4; j++) p = r_fma(p, p, (real){2 * p.high, 2 * p.low});
    return p;
}

INLINE real scale(real x, vd k) { return (real){v_scale(x.high, k), v_scale(x.low, k)}; }

OPERATION real r_exp(real x) {
    vd k;
    const real p = fine_exp_reduced(x, &k);
    return scale(r_add((real){v_set(1)}, p), k);
}

OPERATION real r_expm1(real x) {
    vd k;
    const real p = fine_exp_reduced(x, &k);
    return r_add(scale(p, k), two_sum(v_scale(v_set(1), k), v_set(-1)));
}

/* For x >= 0: correct the double-precision value by the logarithm of what it leaves over. */
OPERATION real r_log1p(real x) {
    const vd guess = v_log1p(x.high);
    const real back = r_expm1((real){guess});
    const real t = r_div(r_add(x, (real){-back.high, -back.low}), r_add(back, (real){v_set(1)}));
    return r_add((real){guess}, renormalise(t.high, t.low - t.high * t.high / 2));
}

OPERATION real r_log(real x) {
    const vm below = v_lt(x.high, v_set(1));
    const vd sign = v_select(below, v_set(-1), v_set(1));
    const real excess = r_add(x, (real){v_set(-1)});
    const real base = {v_select(below, -x.high, v_set(1)), v_select(below, -x.low, v_set(0))};
    const real y = r_log1p(r_div(excess, base));
    return (real){sign * y.high, sign * y.low};
}
