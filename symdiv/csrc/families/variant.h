/* The families' kernels on one arithmetic and one instruction set, exported as TABLE_NAME. */
#include "ball.h"
#include "gamma.h"
#include "table.h"

#define TOLERANCE 0x1p-40
#define MOST_ARRAYS 8

/* A divergence part of the way through its cases. The lanes in `open` have met none so far. */
typedef struct {
    ball value;
    vm open;
} cases;

INLINE cases start_cases(void) {
    return (cases){{r_set(0), v_set(INFINITY)}, v_eq(v_set(0), v_set(0))};
}

OPERATION void settle(cases *state, vm lanes, ball value) {
    state->value = b_select(state->open & lanes, value, state->value);
}

typedef ball (*ball_function)(const vd *parameters, ball order);

/* Evaluate a divergence on balls, and keep the results whose errors are small enough. */
OUTLINED void certify(ball_function divergence, int arrays, const double **in, double order,
                      double *out, size_t n) {
    for (size_t i = 0; i < n; i += LANES) {
        vd parameters[MOST_ARRAYS];
        for (int k = 0; k < arrays; k++) parameters[k] = v_load(in[k] + i, n - i, NAN);
        const ball found = divergence(parameters, b_set(order));
        const vd value = b_high(found);
        const vm sure = v_eq(found.error, v_set(0))
                        | (v_le(found.error, value * TOLERANCE) & v_lt(value, v_set(INFINITY)));
        v_store(out + i, n - i, v_select(sure, value + 0.0, v_set(UNDECIDED)));
    }
}

#ifdef FINER
#include "quick.h"
#include "tiers.h"
#define ESCALATE(quick, balls, finer, arrays) \
    run_tiers(quick, balls, finer, arrays, in, order, out, n)
#else
#define ESCALATE(quick, balls, finer, arrays) certify(balls, arrays, in, order, out, n)
#endif

INLINE ball load_anchor(double shift, const double *anchor) {
    const ball start = b_exact(v_load(anchor, LANES, 0));
    return shift ? b_sub(start, b_set(shift)) : start;
}

/* The point plus c. Where c cancels the anchor, the offset keeps all its digits. */
INLINE ball b_moved(ball start, ball c, ball step) { return b_add(b_add(start, c), step); }

OPERATION void store_density(ball x, double *high, double *low, double *error) {
    const vm finite = v_lt(size_of(x.value), v_set(INFINITY));
    const vm known = v_eq(x.error, v_set(0)) | (finite & v_eq(x.error, x.error));
    v_store(high, LANES, v_select(finite, b_high(x), v_set(-INFINITY)));
    v_store(low, LANES, v_select(finite, r_low(x.value), v_set(0)));
    v_store(error, LANES, v_select(known, x.error, v_set(INFINITY)));
}

#include "../generated/families.h"

#ifdef FINER
KERNEL void exponentials(const double *in, double *out, size_t n) {
    for (size_t i = 0; i < n; i += LANES) v_store(out + i, n - i, v_exp(v_load(in + i, n - i, 0)));
}

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
const map_kernel JOIN(TABLE_NAME, _exp) = exponentials;
#endif
