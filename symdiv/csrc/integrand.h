/* What quadrature needs from the vector code. Nothing here depends on the instruction set. */
#ifndef SYMDIV_INTEGRAND_H
#define SYMDIV_INTEGRAND_H

#include "kernel.h"

enum { NODES = 32, SLOTS = 64, POINTS = 8, PATCHES = 2 };

/* Part of the sample space, in one or two dimensions. `at` has SLOTS places: z, the shape, the
 * outer coordinate, and then whatever one function leaves for the next. */
typedef struct {
    /* Begin an axis. Write its two ends and its bends to `points`, and return their number. */
    int (*enter[2])(double *at, double *points);
    /* Write rows of log f_θ, log f_0 and their difference, at NODES points of the last axis. */
    void (*logs)(const double *at, const double *x, double *out);
} patch;

/* A link or copula; see symbolic/catalog/entries.py. */
typedef struct {
    const char *name;
    int parameters;
    divergence_kernel size;     /* z from the parameters */
    divergence_kernel known[2]; /* each direction from z and the shape; NaN if it takes quadrature */
    int mirrored, vanishes, count;
    patch patches[PATCHES];
} integrand;

/* An integrand at each node, as factor exp(scale). The scale is a sum of terms as big as `terms`. */
typedef struct {
    double scale[NODES], factor[NODES], terms[NODES];
} samples;

typedef struct {
    const integrand *integrands; /* up to one with no name */
    /* From a patch's logs, sample the moment or the excess; see excess.h. */
    void (*sample)(const double *logs, double order, int reverse, int moment, samples *out);
    /* Write the samples as multiples of exp(top). */
    void (*rescale)(const samples *in, double top, double *out);
} integrand_set;

extern const integrand_set symdiv_integrands_baseline, symdiv_integrands_avx2,
    symdiv_integrands_avx512;

#endif
