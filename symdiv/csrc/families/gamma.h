/* log Γ, its change between two points, and its derivative, on ball.h, for positive arguments.
 *
 * Each moves a small argument up by STIRLING_START with the recurrence, and then sums Stirling's
 * series. Their errors are a few units in the sum of the sizes of their terms.
 */

INLINE vm is_small(real x) { return v_lt(r_high(x), v_set(STIRLING_START)); }

INLINE real moved_up(vm small, real x) {
    return r_add(x, r_select(small, r_set(STIRLING_START), r_set(0)));
}

INLINE real series(const double (*terms)[2], real z) {
    real sum = r_entry(terms[STIRLING_TERMS - 1]);
    for (int k = STIRLING_TERMS - 2; k >= 0; k--) sum = r_fma(sum, z, r_entry(terms[k]));
    return sum;
}

/* About the larger of |ψ(x)| and 1, given the logarithm of x after it was moved up. */
INLINE vd slope_bound(vd x, real log_moved) { return about_inverse(x) + r_high(log_moved); }

/* The recurrence's product x (x + 1) ..., and its derivative if that is asked for. */
INLINE real rising(real x, real *slope) {
    real product = x;
    if (slope) *slope = r_set(1);
    for (int k = 1; k < STIRLING_START; k++) {
        const real factor = r_add(x, r_set(k));
        if (slope) *slope = r_fma(*slope, factor, product);
        product = r_mul(product, factor);
    }
    return product;
}

/* log Γ(x) for a large x, given its logarithm. */
INLINE real stirling(real x, real logarithm) {
    const real y = r_div(r_set(1), x);
    const real main = r_mul(r_add(x, r_set(-0.5)), r_add(logarithm, r_set(-1)));
    return r_add(main, r_fma(y, series(STIRLING, r_mul(y, y)), r_entry(STIRLING_CONSTANT)));
}

/* log x - ψ(x) for a large x. */
INLINE real stirling_slope(real x) {
    const real y = r_div(r_set(1), x);
    return r_mul(y, r_fma(y, series(STIRLING_SLOPE, r_mul(y, y)), r_set(0.5)));
}

/* How much ψ rises as x is moved up. */
INLINE real skipped_slope(real x) {
    real slope;
    const real product = rising(x, &slope);
    return r_select(is_small(x), r_div(slope, product), r_set(0));
}

OUTLINED ball b_loggamma(ball x) {
    const vm small = is_small(x.value);
    const real moved = moved_up(small, x.value), logarithm = r_log(moved);
    const real large = stirling(moved, logarithm);
    real value = large;
    if (v_any(small))
        value = r_add(value, r_neg(r_log(r_select(small, rising(x.value, NULL), r_set(1)))));
    const vd error = v_fma(x.error, slope_bound(b_high(x), logarithm), 8 * UNIT * size_of(large));
    return rounded(value, 3, if_clear(b_high(x), x.error, error));
}

/* log x! for a whole number. */
OUTLINED ball b_log_factorial(ball x) {
    const vm listed = v_le(v_set(0), b_high(x)) & v_lt(b_high(x), v_set(FACTORIALS));
    const vd places = v_select(listed, b_high(x), v_set(0));
    vd high = places, low = places;
    for (int lane = 0; lane < LANES; lane++) {
        const double *entry = LOG_FACTORIAL[(int)places[lane]];
        high[lane] = entry[0], low[lane] = entry[1];
    }
    const ball found = rounded(r_make(high, low), 1, v_set(0));
    return v_any(~listed) ? b_select(listed, found, b_loggamma(b_add(x, b_set(1)))) : found;
}

OUTLINED ball b_digamma(ball x) {
    const real moved = moved_up(is_small(x.value), x.value), logarithm = r_log(moved);
    const real skipped = skipped_slope(x.value);
    const vd inverse = about_inverse(b_high(x));
    const vd error = v_fma(x.error * inverse, inverse + 1.0,
                           UNIT * (3 * r_high(logarithm) + 6 * r_high(skipped)));
    return (ball){r_add(logarithm, r_neg(r_add(stirling_slope(moved), skipped))),
                  if_clear(b_high(x), x.error, error)};
}

/* log Γ(new) - log Γ(old), given step = new - old. Every term has the step as a factor. */
OUTLINED ball b_loggamma_step(ball old, ball new, ball step) {
    const vm down = v_lt(b_high(step), v_set(0));
    const ball base = b_select(down, new, old);
    const real low = base.value, rise = b_abs(step).value, high = r_add(low, rise);

    const vm small = is_small(low);
    real product = low, excess = rise; /* the recurrence's product at low, and its rise to high */
    for (int k = 1; k < STIRLING_START; k++) {
        excess = r_fma(excess, r_add(high, r_set(k)), r_mul(product, rise));
        product = r_mul(product, r_add(low, r_set(k)));
    }
    const real skipped = r_log1p(r_select(small, r_div(excess, product), r_set(0)));

    const real a = moved_up(small, low), b = moved_up(small, high);
    const real ya = r_div(r_set(1), a), yb = r_div(r_set(1), b);
    const real za = r_mul(ya, ya), zb = r_mul(yb, yb), relative = r_mul(rise, ya);
    real sum = r_entry(STIRLING[STIRLING_TERMS - 1]), divided = r_set(0);
    for (int k = STIRLING_TERMS - 2; k >= 0; k--) {
        divided = r_fma(divided, za, sum);
        sum = r_fma(sum, zb, r_entry(STIRLING[k]));
    }
    const real tail = r_mul(r_mul(relative, yb), r_fma(r_mul(ya, r_add(ya, yb)), divided, sum));
    const real stretch = r_log1p(relative), logarithm = r_log(b);
    const real slope = r_add(logarithm, r_set(-1));
    const real main = r_fma(r_add(a, r_set(-0.5)), stretch, r_mul(rise, slope));
    const real value = r_add(main, r_neg(r_add(tail, skipped)));

    const vd share = r_high(rise) * about_inverse(r_high(high)) * about_inverse(r_high(low));
    const vd error = step.error * slope_bound(r_high(high), logarithm)
                     + base.error * (share + r_high(stretch) + r_high(skipped))
                     + (UNIT * (5 * r_high(main) + 6 * r_high(skipped)) + TINY);
    const ball result = {r_select(down, r_neg(value), value),
                         if_clear(r_high(low), base.error, error)};
    /* The products may have overflowed, but then the two values are far enough apart. */
    const vm apart = small & ~v_lt(r_high(skipped), v_set(600));
    if (!v_any(apart)) return result;
    return b_select(apart, b_sub(b_loggamma(new), b_loggamma(old)), result);
}

/* The same, given log Γ(old). Subtracting that is quicker, and loses little while it is small. */
OUTLINED ball b_log_rising(ball old, ball new, ball step, ball at_old) {
    const vm large = v_lt(v_set(256), b_high(old));
    const ball plain = v_any(~large) ? b_sub(b_loggamma(new), at_old) : at_old;
    return v_any(large) ? b_select(large, b_loggamma_step(old, new, step), plain) : plain;
}
