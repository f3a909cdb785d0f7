/* The log-likelihood of each row of a regression. Nothing here depends on the instruction set. */
#ifndef SYMDIV_ROW_KERNELS_H
#define SYMDIV_ROW_KERNELS_H

#include <stddef.h>

enum { MAX_PREDICTORS = 4, MAX_TERMS = (MAX_PREDICTORS + 1) * (MAX_PREDICTORS + 2) / 2 };

/* `in` has the outcomes, each linear predictor and then, for the binomial alone, the trials. */
typedef void (*row_kernel)(const double **in, double **out, size_t n);

typedef struct {
    const char *name;
    int predictors;
    /* The log-likelihood less its constant, its slope in each predictor, and the lower triangle of
     * its negated Hessian by rows. */
    row_kernel terms;
    row_kernel constant;
} row_kernels;

/* Each ends with an entry that has no name. */
extern const row_kernels symdiv_rows_baseline[], symdiv_rows_avx2[], symdiv_rows_avx512[];

#endif
