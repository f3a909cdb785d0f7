/* The integrands of a divergence of order q between densities f and g.
 *
 * The moment is p = f^q g^(1-q). The excess is (p - q f - (1-q) g) / (q - 1), or its limit at q = 1.
 * With L = log(f / g) and R(y) = exp(y) - 1 - y, it is a sum of terms that are never negative:
 *
 *     p (R(-q L) + q R((1-q) L) / (1-q))    below order 1,
 *     f (R(-L) + R((q-1) L) / (q-1))        from there on.
 */
#ifndef SYMDIV_EXCESS_H
#define SYMDIV_EXCESS_H

#include <float.h>

#include "elementary.h"
#include "integrand.h"

/* weight base R(y), given base exp(y). `weighted` is weight y, which may exist when weight does not. */
INLINE vd weighted_remainder(vd y, vd weighted, double weight, vd base, vd grown) {
    const vd near = base * weighted * y * exp_polynomial(y);
    const vd far = (grown - base) * weight - base * weighted;
    return v_select(v_lt(v_abs(y), v_set(0.3466)), near, far);
}

KERNEL void sample(const double *logs, double q, int reverse, int moment, samples *out) {
    for (size_t i = 0; i < NODES; i += LANES) {
        const vd f = v_load(logs + (reverse ? NODES : 0) + i, LANES, 0);
        const vd g = v_load(logs + (reverse ? 0 : NODES) + i, LANES, 0);
        const vd given = v_load(logs + 2 * NODES + i, LANES, 0);
        const vd ratio = v_clamp(reverse ? -given : given, -DBL_MAX, DBL_MAX);
        const vd tilt = ratio * (q < 0.5 ? q : q - 1), p = (q < 0.5 ? g : f) + tilt;
        const vd scale = moment ? p : v_max(p, v_max(f, g));
        vd factor = v_set(1);
        if (!moment) {
            const vd first = v_exp(f - scale), second = v_exp(g - scale), product = v_exp(p - scale);
            if (q < 1)
                factor = weighted_remainder(-q * ratio, -q * ratio, 1, product, second) +
                         weighted_remainder((1 - q) * ratio, q * ratio, q / (1 - q), product, first);
            else
                factor = weighted_remainder(-ratio, -ratio, 1, first, second) +
                         weighted_remainder(tilt, ratio, 1 / (q - 1), first, product);
        }
        /* Where both densities underflow even as logs, their ratio is meaningless. */
        const vm alive = v_lt(v_set(-DBL_MAX), f) | v_lt(v_set(-DBL_MAX), g);
        const vm counts = alive & v_lt(v_set(-DBL_MAX), scale);
        const vd terms = v_abs(scale) + v_select(v_eq(scale, p), v_abs(tilt), v_set(0));
        v_store(out->scale + i, LANES, v_select(counts, scale, v_set(-DBL_MAX)));
        v_store(out->factor + i, LANES, v_select(counts, factor, v_set(0)));
        v_store(out->terms + i, LANES, v_select(counts, terms, v_set(0)));
    }
}

KERNEL void rescale(const samples *in, double top, double *out) {
    for (size_t i = 0; i < NODES; i += LANES) {
        const vd share = v_exp(v_load(in->scale + i, LANES, 0) - top);
        v_store(out + i, LANES, share * v_load(in->factor + i, LANES, 0));
    }
}

#endif
