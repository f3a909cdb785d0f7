/* Numbers that carry an estimate of their own rounding error, on rough.h or fine.h.
 *
 * The estimates are first-order bounds, with TINY added wherever a result can underflow. After an
 * overflow the error is inf or NaN, which no test of accuracy passes.
 */
#define TINY 0x1p-1000

typedef struct {
    real value;
    vd error;
} ball;

INLINE real r_set(double x) { return r_make(v_set(x), v_set(0)); }
INLINE real r_entry(const double *pair) { return r_make(v_set(pair[0]), v_set(pair[1])); }
INLINE real r_times(real x, vd power_of_two) {
    return r_make(r_high(x) * power_of_two, r_low(x) * power_of_two);
}
INLINE real r_neg(real x) { return r_make(-r_high(x), -r_low(x)); }
INLINE real r_select(vm m, real a, real b) {
    return r_make(v_select(m, r_high(a), r_high(b)), v_select(m, r_low(a), r_low(b)));
}
INLINE vd size_of(real x) { return v_abs(r_high(x)); }

/* From 1/x to 9/8 of that, which is near enough for an error and needs no division. */
INLINE vd about_inverse(vd x) { return v_abs((vd)(0x7FE0000000000000 - (vbits)x)); }

INLINE vd b_high(ball x) { return r_high(x.value); }
INLINE ball b_exact(vd x) { return (ball){r_make(x, v_set(0)), v_set(0)}; }
INLINE ball b_set(double x) { return b_exact(v_set(x)); }
INLINE ball b_constant(double high, double low) {
    return (ball){r_make(v_set(high), v_set(low)), v_set(UNIT * fabs(high))};
}

INLINE ball b_select(vm m, ball a, ball b) {
    return (ball){r_select(m, a.value, b.value), v_select(m, a.error, b.error)};
}

/* The lanes in which the exact value is surely above zero, and surely not below it. */
INLINE vm b_positive(ball x) { return v_lt(x.error, b_high(x)); }
INLINE vm b_non_negative(ball x) { return v_le(x.error, b_high(x)); }

/* `error`, unless a first-order bound will not do because `x` may be near zero. */
INLINE vd if_clear(vd x, vd x_error, vd error) {
    return v_select(v_lt(x_error * 64, x), error, v_set(INFINITY));
}

INLINE ball rounded(real value, double units, vd inherited) {
    return (ball){value, v_fma(size_of(value), v_set(units * UNIT), inherited)};
}

INLINE ball b_neg(ball x) { return (ball){r_neg(x.value), x.error}; }
INLINE ball b_abs(ball x) { return b_select(v_lt(b_high(x), v_set(0)), b_neg(x), x); }

OPERATION ball b_add(ball a, ball b) {
    return rounded(r_add(a.value, b.value), 1, a.error + b.error);
}

INLINE ball b_sub(ball a, ball b) { return b_add(a, b_neg(b)); }

OPERATION ball b_mul(ball a, ball b) {
    const vd part = v_fma(size_of(a.value) + a.error, b.error, v_set(TINY));
    return rounded(r_mul(a.value, b.value), 1, v_fma(size_of(b.value), a.error, part));
}

OPERATION ball b_div(ball a, ball b) {
    const real value = r_div(a.value, b.value);
    const vd size = size_of(b.value), part = v_fma(size_of(value), b.error, a.error);
    const vd inherited = v_fma(part, about_inverse(size), v_set(TINY));
    return rounded(value, 1, if_clear(size, b.error, inherited));
}

OPERATION ball b_max(ball a, ball b) {
    const ball gap = b_sub(a, b);
    const ball larger = b_select(v_lt(b_high(gap), v_set(0)), b, a);
    return (ball){larger.value,
                  v_select(v_lt(gap.error, size_of(gap.value)), larger.error, a.error + b.error)};
}

INLINE ball b_min(ball a, ball b) { return b_neg(b_max(b_neg(a), b_neg(b))); }

/* What the error of x does to exp(x), given that it comes to `slope`. */
INLINE vd exp_error(ball x, vd slope) {
    const vd error = v_fma(size_of(x.value), v_set(UNIT / 8), x.error);
    const vm small = v_lt(error, v_set(0x1p-6)) | v_lt(b_high(x) + error, v_set(-750));
    return v_select(small, v_fma(slope, error, v_set(TINY)), v_set(INFINITY));
}

OPERATION ball b_exp(ball x) {
    const real value = r_exp(x.value);
    return rounded(value, 2, exp_error(x, r_high(value)));
}

OPERATION ball b_expm1(ball x) {
    const real value = r_expm1(x.value);
    return rounded(value, 4, exp_error(x, (r_high(value) + 1.0) + r_low(value)));
}

OPERATION ball b_exprel(ball x) {
    /* Its slope is below its value, and near zero it is 1 + x/2. */
    const real series = r_fma(x.value, r_set(0.5), r_set(1));
    const real value = r_select(v_lt(size_of(x.value), v_set(0x1p-60)), series,
                                r_div(r_expm1(x.value), x.value));
    const vd damping = about_inverse(v_max(v_set(1), -b_high(x) - x.error));
    return rounded(value, 5, size_of(value) * x.error * damping);
}

OPERATION ball b_log(ball x) {
    const vd inherited = x.error * about_inverse(b_high(x));
    return rounded(r_log(x.value), 3, if_clear(b_high(x), x.error, inherited));
}

/* log(new) - log(old), given step = new - old. */
OPERATION ball b_log_step(ball old, ball new, ball step) {
    const vm down = v_lt(b_high(step), v_set(0));
    const ball base = b_select(down, new, old);
    const real rise = b_abs(step).value, ratio = r_div(rise, base.value), value = r_log1p(ratio);
    const vd part = v_fma(r_high(ratio), base.error, step.error);
    const vd inherited = v_fma(part, about_inverse(b_high(base) + r_high(rise)), v_set(TINY));
    return rounded(r_select(down, r_neg(value), value), 4,
                   if_clear(b_high(base), base.error, inherited));
}
