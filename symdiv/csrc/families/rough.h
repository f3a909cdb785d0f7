/* The arithmetic under ball.h, in double precision. fine.h has the same names. */
#include "../elementary.h"
#include "../generated/series.h"
#include "table.h"

#define UNIT 0x1p-53
#define OPERATION INLINE
/* Stirling's series has this many terms, and is used from this argument up. */
#define STIRLING_TERMS 9
#define STIRLING_START 8

typedef vd real;

INLINE real r_make(vd high, vd low) { return high; }
INLINE vd r_high(real x) { return x; }
INLINE vd r_low(real x) { return v_set(0); }
INLINE real r_add(real a, real b) { return a + b; }
INLINE real r_mul(real a, real b) { return a * b; }
INLINE real r_fma(real a, real b, real c) { return v_fma(a, b, c); }
INLINE real r_div(real a, real b) { return a / b; }
OUTLINED real r_exp(real x) { return v_exp(x); }
OUTLINED real r_expm1(real x) { return v_expm1(x); }

INLINE vm is_normal(vd x) { return v_le(v_set(0x1p-1022), x) & v_lt(x, v_set(INFINITY)); }

/* Write a positive normal double as 2^k (1 + f), as log_of_parts wants it, and return f. */
INLINE vd normal_fraction(vd x, vd *k) {
    const vbits one = (vbits)v_set(1), field = ((vbits)x + (one - (vbits)v_set(SQRT_HALF))) >> 52;
    *k = (vd)(field | (vbits)v_set(ROUNDER)) - (ROUNDER + 1023);
    return (vd)((vbits)x + one - (field << 52)) - 1.0;
}

OUTLINED real r_log(real x) {
    vd k;
    const vd f = normal_fraction(x, &k), y = log_of_parts(k, f, f / (2.0 + f));
    return v_any(~is_normal(x)) ? v_select(is_normal(x), y, v_log(x)) : y;
}

OUTLINED real r_log1p(real x) { return v_log1p(x); }
