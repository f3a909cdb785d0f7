/* A vector of doubles `vd`, a lane mask `vm`, and the few operations that depend on the processor.
 *
 * Define SYMDIV_AVX2 or SYMDIV_AVX512 before including this file to target that instruction set.
 * Otherwise, and on every processor but x86-64, vectors have two lanes (SSE2, NEON).
 * Compile with -ffp-contract=off: only v_fma fuses, so a program rounds alike under every
 * compiler.
 */
#ifndef SYMDIV_VECTOR_H
#define SYMDIV_VECTOR_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if defined(__x86_64__)
#include <immintrin.h>
#else
#undef SYMDIV_AVX2
#undef SYMDIV_AVX512
#endif
#if defined(__aarch64__)
#include <arm_neon.h>
#endif

#if defined(SYMDIV_AVX512)
#define LANES 8
#define KERNEL static __attribute__((target("avx512f,avx512dq,avx2,fma")))
#elif defined(SYMDIV_AVX2)
#define LANES 4
#define KERNEL static __attribute__((target("avx2,fma")))
#else
#define LANES 2
#define KERNEL static
#endif
#define INLINE KERNEL inline __attribute__((always_inline))
#define TABLE(name) static const double name[] __attribute__((unused, aligned(64)))

typedef double vd __attribute__((vector_size(8 * LANES)));
typedef uint64_t vbits __attribute__((vector_size(8 * LANES)));

/* Adding this rounds a double to an integer, which lands in the low bits of the sum. */
#define ROUNDER 0x1.8p52

INLINE vd v_set(double x) { return x - (vd){0}; }
INLINE vd v_abs(vd x) { return (vd)((vbits)x & (UINT64_MAX >> 1)); }
INLINE vd v_round(vd x) { return (x + ROUNDER) - ROUNDER; }

/* In every variant: comparisons with NaN are false, v_min and v_max return b if either is NaN,
 * v_scale is x 2^k for an integer k, v_exponent is floor(log2 x) for a finite x > 0, and
 * v_log_edges is y for such an x and log(x) for any other. */
#if defined(SYMDIV_AVX512)

typedef __mmask8 vm;
INLINE vm v_lt(vd a, vd b) { return _mm512_cmp_pd_mask(a, b, _CMP_LT_OQ); }
INLINE vm v_le(vd a, vd b) { return _mm512_cmp_pd_mask(a, b, _CMP_LE_OQ); }
INLINE vm v_eq(vd a, vd b) { return _mm512_cmp_pd_mask(a, b, _CMP_EQ_OQ); }
INLINE int v_any(vm m) { return m != 0; }
INLINE vd v_select(vm m, vd a, vd b) { return _mm512_mask_blend_pd(m, b, a); }
INLINE vd v_min(vd a, vd b) { return _mm512_min_pd(a, b); }
INLINE vd v_max(vd a, vd b) { return _mm512_max_pd(a, b); }
INLINE vd v_fma(vd a, vd b, vd c) { return _mm512_fmadd_pd(a, b, c); }
INLINE vd v_scale(vd x, vd k) { return _mm512_scalef_pd(x, k); }
INLINE vd v_exponent(vd x) { return _mm512_getexp_pd(x); }
INLINE vd v_log_edges(vd y, vd x) {
    return _mm512_fixupimm_pd(y, x, _mm512_set1_epi64(0x03530421), 0);
}

/* table[k mod 16], where index is k + ROUNDER. Only this variant can do that in one instruction. */
#define HAS_LOOKUP
/* x less the nearest multiple of 2^-bits */
#define v_offset(x, bits) _mm512_reduce_pd(x, (bits) << 4 | _MM_FROUND_NO_EXC)
INLINE vd v_lookup(const double *table, vd index) {
    const vd low = _mm512_loadu_pd(table), high = _mm512_loadu_pd(table + 8);
    return _mm512_permutex2var_pd(low, (__m512i)index, high);
}

#else

typedef vbits vm;
INLINE vm v_lt(vd a, vd b) { return (vm)(a < b); }
INLINE vm v_le(vd a, vd b) { return (vm)(a <= b); }
INLINE vm v_eq(vd a, vd b) { return (vm)(a == b); }

#if defined(SYMDIV_AVX2)
INLINE int v_any(vm m) { return _mm256_movemask_pd((vd)m); }
INLINE vd v_select(vm m, vd a, vd b) { return _mm256_blendv_pd(b, a, (vd)m); }
INLINE vd v_min(vd a, vd b) { return _mm256_min_pd(a, b); }
INLINE vd v_max(vd a, vd b) { return _mm256_max_pd(a, b); }
INLINE vd v_fma(vd a, vd b, vd c) { return _mm256_fmadd_pd(a, b, c); }
#else
INLINE int v_any(vm m) { return (m[0] | m[1]) != 0; }
INLINE vd v_select(vm m, vd a, vd b) { return (vd)((m & (vbits)a) | (~m & (vbits)b)); }
INLINE vd v_min(vd a, vd b) { return v_select(v_lt(a, b), a, b); }
INLINE vd v_max(vd a, vd b) { return v_select(v_lt(b, a), a, b); }
#if defined(__aarch64__)
INLINE vd v_fma(vd a, vd b, vd c) {
    return (vd)vfmaq_f64((float64x2_t)c, (float64x2_t)a, (float64x2_t)b);
}
#else
INLINE vd v_fma(vd a, vd b, vd c) { return a * b + c; }
#endif
#endif

INLINE vd v_log_edges(vd y, vd x) {
    const vd edge = v_select(v_eq(x, v_set(0)), v_set(-INFINITY), x * INFINITY + INFINITY);
    return v_select(v_lt(v_set(0), x) & v_lt(x, v_set(INFINITY)), y, edge);
}

INLINE vd v_power_of_two(vd k) { return (vd)((vbits)(k + (ROUNDER + 1023)) << 52); }

INLINE vd v_scale(vd x, vd k) {
    /* Two factors, since 2^k itself may be out of range. */
    const vd half = v_round(k * 0.5);
    return x * v_power_of_two(half) * v_power_of_two(k - half);
}

INLINE vd v_exponent(vd x) {
    const vm subnormal = v_lt(x, v_set(0x1p-1022));
    const vbits field = (vbits)v_select(subnormal, x * 0x1p64, x) >> 52;
    const vd biased = (vd)(field | (vbits)v_set(ROUNDER));
    return biased - v_select(subnormal, v_set(ROUNDER + 1087), v_set(ROUNDER + 1023));
}

#endif

/* Load up to LANES of the `left` values that remain; lanes past the end hold `fill`. */
INLINE vd v_load(const double *from, size_t left, double fill) {
    vd x;
    if (__builtin_expect(left >= LANES, 1)) {
        memcpy(&x, from, sizeof x);
        return x;
    }
#if defined(SYMDIV_AVX512)
    return _mm512_mask_loadu_pd(v_set(fill), (vm)((1u << left) - 1), from);
#else
    for (size_t lane = 0; lane < LANES; lane++) x[lane] = lane < left ? from[lane] : fill;
    return x;
#endif
}

INLINE void v_store(double *to, size_t left, vd x) {
    if (__builtin_expect(left >= LANES, 1)) {
        memcpy(to, &x, sizeof x);
        return;
    }
#if defined(SYMDIV_AVX512)
    _mm512_mask_storeu_pd(to, (vm)((1u << left) - 1), x);
#else
    for (size_t lane = 0; lane < LANES; lane++)
        if (lane < left) to[lane] = x[lane];
#endif
}

/* A divergence kernel takes GROUP vectors through each step together. One vector alone would leave
 * the processor waiting on a long chain of dependent operations. */
#define GROUP 4
#define EACH _Pragma("GCC unroll 4") for (size_t k = 0; k < GROUP; k++)

/* Lanes past the end hold NaN, which no piece of a kernel claims. */
INLINE void load_group(vd *group, const double *from, size_t left) {
    if (__builtin_expect(left >= GROUP * LANES, 1))
        EACH group[k] = v_load(from + k * LANES, LANES, 0);
    else
        EACH group[k] = left > k * LANES ? v_load(from + k * LANES, left - k * LANES, NAN)
                                         : v_set(NAN);
}

INLINE void store_group(double *to, size_t left, const vd *group) {
    if (__builtin_expect(left >= GROUP * LANES, 1))
        EACH v_store(to + k * LANES, LANES, group[k]);
    else
        EACH if (left > k * LANES) v_store(to + k * LANES, left - k * LANES, group[k]);
}

INLINE int any_in_group(const vm *masks) {
    vm any = {0};
    EACH any |= masks[k];
    return v_any(any);
}

INLINE double v_sum(vd x) {
    double sum = 0;
    for (int lane = 0; lane < LANES; lane++) sum += x[lane];
    return sum;
}

/* Apply a scalar function to each lane. */
INLINE vd v_each(double (*f)(double), vd x) {
    for (int lane = 0; lane < LANES; lane++) x[lane] = f(x[lane]);
    return x;
}

INLINE vd v_each2(double (*f)(double, double), vd x, vd y) {
    for (int lane = 0; lane < LANES; lane++) x[lane] = f(x[lane], y[lane]);
    return x;
}

#endif
