/* Elementary functions of a vector. The generator fits their polynomials, and its error analysis
 * assumes the bounds in symbolic/stabilise/rounding.py, which the tests measure. */
#ifndef SYMDIV_ELEMENTARY_H
#define SYMDIV_ELEMENTARY_H

#include "vector.h"

#include "generated/polynomials.h"

/* c[0] + c[1] x + ... + c[n-1] x^(n-1) */
INLINE vd v_horner(const double *c, int n, vd x) {
    vd sum = v_set(c[--n]);
    while (n--) sum = v_fma(sum, x, v_set(c[n]));
    return sum;
}

/* c[0] + c[1] T_1(x) + ... + c[n-1] T_(n-1)(x), for an even n. The even and the odd terms are series
 * in T_2(x), whose two recurrences the processor overlaps. */
INLINE vd v_chebyshev(const double *c, int n, vd x) {
    const vd twice = v_fma(4.0 * x, x, v_set(-2));
    vd even = v_set(0), odd = even, next_even = even, next_odd = even;
    for (n -= 2; n >= 0; n -= 2) {
        const vd new_even = v_fma(twice, even, c[n] - next_even);
        const vd new_odd = v_fma(twice, odd, c[n + 1] - next_odd);
        next_even = even, next_odd = odd, even = new_even, odd = new_odd;
    }
    return v_fma(x, odd - next_odd, v_fma(-0.5 * twice, next_even, even));
}

/* Write exp(x) as 2^k (1 + p), and return p. */
INLINE vd exp_reduced(vd x, vd *k) {
    *k = v_fma(x, v_set(LOG2_E), v_set(ROUNDER)) - ROUNDER;
    const vd r = v_fma(*k, v_set(-LN2_LOW), v_fma(*k, v_set(-LN2_HIGH), x));
    return v_fma(r * r, exp_polynomial(r), r);
}

INLINE vd v_clamp(vd x, double low, double high) {
    return v_max(v_set(low), v_min(v_set(high), x));
}

INLINE vd v_exp(vd x) {
    vd k;
    const vd p = exp_reduced(v_clamp(x, -750, 710), &k);
    return v_scale(1.0 + p, k);
}

INLINE vd v_expm1(vd x) {
    vd k;
    const vd p = exp_reduced(v_clamp(x, -750, 710), &k);
    const vd half = v_scale(v_set(0.5), k); /* 2^1024 would overflow before the result does */
    return 2.0 * v_fma(half, p, half - 0.5);
}

/* log(2^k (1 + f)), where 1 + f is between sqrt(1/2) and sqrt(2). With s = f / (2 + f),
 * log(1 + f) is 2 artanh(s), and 2s is f - s f. */
INLINE vd log_of_parts(vd k, vd f, vd s) {
    const vd z = s * s, small = v_fma(s, v_fma(z, log_polynomial(z), -f), k * LN2_LOW);
    return v_fma(k, v_set(LN2_HIGH), f + small);
}

/* The same for x = 2^k (1 + f), which may be zero, negative or infinite. */
INLINE vd log_reduced(vd x, vd k, vd f) {
    return v_log_edges(log_of_parts(k, f, f / (2.0 + f)), x);
}

INLINE vd v_log(vd x) {
    const vd k = v_exponent(x), m = v_scale(x, -k);
    const vm high = v_lt(v_set(2 * SQRT_HALF), m);
    return log_reduced(x, v_select(high, k + 1.0, k), v_select(high, m * 0.5, m) - 1.0);
}

INLINE vd v_log1p(vd x) {
    const vd sum = 1.0 + x, k = v_exponent(sum * SQRT_HALF) + 1.0;
    const vd shrink = v_scale(v_set(1), -k);
    return log_reduced(sum, k, v_fma(x, shrink, shrink - 1.0)); /* f never sees 1 + x rounded */
}

/* (exp(x) - 1) / x */
INLINE vd v_exprel(vd x) {
    return v_select(v_lt(v_abs(x), v_set(0x1p-60)), v_set(1), v_expm1(x) / x);
}

/* exp(x^2) erfc(x), for finite x >= 0 */
INLINE vd v_erfcx(vd x) {
    return erfcx_polynomial((x - ERFCX_CENTRE) / (x + ERFCX_CENTRE)) / (x + 0.5);
}

#endif
