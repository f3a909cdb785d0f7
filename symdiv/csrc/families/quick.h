/* Plain arithmetic for the textbook formula, which is accurate for most pairs that are far apart.
 *
 * The generator bounds its error, in symbolic/families/bounds.py. Each step takes GROUP vectors.
 */
#define q_set v_set
#define q_constant(high, low) v_set(high)
#define q_high(x) (x)
#define q_neg(x) (-(x))
#define q_abs v_abs
#define q_size v_abs
#define q_add(a, b) ((a) + (b))
#define q_mul(a, b) ((a) * (b))
#define q_div(a, b) ((a) / (b))
#define q_select v_select

/* The logarithm of a number that is not near underflow. Any other gives inf or NaN. */
INLINE vd normal_log(vd x) {
    const vbits field = ((vbits)x + ((vbits)v_set(1) - (vbits)v_set(SQRT_HALF))) >> 52;
    const vd k = (vd)(field | (vbits)v_set(ROUNDER)) - (ROUNDER + 1023);
    return log_reduced(x * 0x1p-60, k, (vd)((vbits)x - (field << 52) + (vbits)v_set(1)) - 1.0);
}

OUTLINED void q_log(vd *restrict y, const vd *x) { EACH y[k] = normal_log(x[k]); }
OUTLINED void q_exp(vd *restrict y, const vd *x) { EACH y[k] = v_exp(x[k]); }

OUTLINED void q_loggamma(vd *restrict y, const vd *x) {
    vd moved[GROUP], product[GROUP], logarithm[GROUP];
    EACH moved[k] = moved_up(is_small(x[k]), x[k]);
    EACH product[k] = v_select(is_small(x[k]), rising(x[k], NULL), v_set(1));
    q_log(logarithm, moved);
    q_log(y, product);
    EACH y[k] = stirling(moved[k], logarithm[k]) - y[k];
}

OUTLINED void q_digamma(vd *restrict y, const vd *x) {
    vd moved[GROUP];
    EACH moved[k] = moved_up(is_small(x[k]), x[k]);
    q_log(y, moved);
    EACH y[k] -= stirling_slope(moved[k]) + skipped_slope(x[k]);
}

/* The value, if the parameters are `safe` and its error, given in units, is small enough. */
INLINE vd accept(vm safe, vd value, vd error) {
    const vd bound = v_fma(error, v_set(UNIT / TOLERANCE), v_set(0x1p-300));
    return v_select(safe & v_lt(bound, value), value, v_set(UNDECIDED));
}
