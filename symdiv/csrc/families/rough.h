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
OUTLINED real r_log(real x) { return v_log(x); }
OUTLINED real r_log1p(real x) { return v_log1p(x); }
