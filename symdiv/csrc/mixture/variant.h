/* The softmax, compiled for one instruction set and exported under the name VARIANT. */
#include "../elementary.h"
#include "../softmax.h"

/* A weight this far below the largest becomes zero, which keeps subnormal numbers out. */
#define NEGLIGIBLE (-50)

KERNEL void softmax(double *rows, size_t count, size_t n, double *totals) {
    for (size_t i = 0; i < n; i += LANES) {
        vd top = v_set(-INFINITY), sum = v_set(0);
        for (size_t k = 0; k < count; k++) top = v_max(v_load(rows + k * n + i, n - i, 0), top);
        top = v_select(v_eq(top, v_set(-INFINITY)), v_set(0), top);
        for (size_t k = 0; k < count; k++) {
            const vd gap = v_load(rows + k * n + i, n - i, 0) - top, least = v_set(NEGLIGIBLE);
            const vd weight = v_select(v_lt(gap, least), v_set(0), v_exp(v_max(least, gap)));
            v_store(rows + k * n + i, n - i, weight);
            sum += weight;
        }
        const vd inverse = 1.0 / sum;
        for (size_t k = 0; k < count; k++)
            v_store(rows + k * n + i, n - i, v_load(rows + k * n + i, n - i, 0) * inverse);
        v_store(totals + i, n - i, top + v_log(sum));
    }
}

const softmax_kernel VARIANT = softmax;
