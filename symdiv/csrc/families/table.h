/* What the families' vector code offers its callers. */
#ifndef SYMDIV_FAMILIES_TABLE_H
#define SYMDIV_FAMILIES_TABLE_H

#include "../kernel.h"

/* The log density of one member at the n points anchor + offset - shift, a sum that is not rounded.
 * Each result is high + low, give or take error. One that overflowed is -inf, give or take inf.
 * The arrays must have room for n rounded up to a multiple of 8. */
typedef void (*density_kernel)(const double *parameters, double shift, const double *anchor,
                               const double *offset, double *high, double *low, double *error,
                               size_t n);

/* A divergence takes the parameters of the first member, then those of the second. It is NaN where
 * there is no closed form, and UNDECIDED where the arithmetic cannot vouch for its result. */
typedef struct {
    divergence_kernel kl, renyi;
    density_kernel density;
} family_kernels;

#define UNDECIDED -1.0

/* One copy of an operation serves every family, which keeps the build short. */
#define OUTLINED KERNEL __attribute__((noinline, unused))

/* The divergences in the first three turn to the last two where they need more digits. */
extern const family_kernels symdiv_families_baseline[], symdiv_families_avx2[],
    symdiv_families_avx512[], symdiv_fine_families_baseline[], symdiv_fine_families_avx2[];

typedef void (*map_kernel)(const double *in, double *out, size_t n);
extern const map_kernel symdiv_families_baseline_exp, symdiv_families_avx2_exp,
    symdiv_families_avx512_exp;

#endif
