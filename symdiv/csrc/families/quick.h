/* Plain arithmetic for the textbook formula, which is accurate for most pairs that are far apart.
 *
 * The generator bounds its error, in symbolic/families/bounds.py. A kernel makes short passes over
 * m <= PASS vectors, since the processor can overlap short chains of operations but not long ones.
 */
#define PASS 32
#define ALL for (size_t k = 0; k < m; k++)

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
#define q_input(j) v_load(in[j] + k * LANES, LANES, 0)

/* Each function works in place. A logarithm is NaN unless its argument is a normal double. */
OUTLINED void q_log(vd *x, size_t m) {
    vd exponent[PASS], s[PASS];
    ALL {
        const vd f = normal_fraction(x[k], &exponent[k]);
        exponent[k] = v_select(is_normal(x[k]), exponent[k], v_set(NAN));
        s[k] = f / (2.0 + f), x[k] = f;
    }
    ALL x[k] = log_of_parts(exponent[k], x[k], s[k]);
}

OUTLINED void q_exp(vd *x, size_t m) { ALL x[k] = v_exp(x[k]); }

OUTLINED void q_loggamma(vd *x, size_t m) {
    vd moved[PASS], logarithm[PASS];
    ALL {
        logarithm[k] = moved[k] = moved_up(is_small(x[k]), x[k]);
        x[k] = v_select(is_small(x[k]), rising(x[k], NULL), v_set(1));
    }
    q_log(logarithm, m);
    q_log(x, m);
    ALL x[k] = stirling(moved[k], logarithm[k]) - x[k];
}

OUTLINED void q_digamma(vd *x, size_t m) {
    vd moved[PASS];
    ALL moved[k] = moved_up(is_small(x[k]), x[k]), x[k] = skipped_slope(x[k]);
    ALL x[k] += stirling_slope(moved[k]);
    q_log(moved, m);
    ALL x[k] = moved[k] - x[k];
}

/* The value, if the parameters are `safe` and its error, given in units, is small enough. */
INLINE vd accept(vm safe, vd value, vd error) {
    const vd bound = v_fma(error, v_set(UNIT / TOLERANCE), v_set(0x1p-300));
    return v_select(safe & v_lt(bound, value), value, v_set(UNDECIDED));
}

typedef void (*quick_kernel)(const double *const *in, double *out, size_t m);

/* Run a quick kernel on n values. `out` has room for a whole last vector. */
INLINE void run_quick(quick_kernel quick, int arrays, const double **in, double *out, size_t n) {
    double last[MOST_ARRAYS][LANES];
    const double *from[MOST_ARRAYS];
    for (size_t i = 0, m; i < n; i += m * LANES) {
        m = (n - i) / LANES < PASS ? (n - i) / LANES : PASS;
        for (int j = 0; j < arrays; j++) from[j] = in[j] + i;
        for (int j = 0; j < arrays && !m; j++) {
            v_store(last[j], LANES, v_load(from[j], n - i, NAN));
            from[j] = last[j];
        }
        m += !m;
        quick(from, out + i, m);
    }
}
