#ifndef SYMDIV_SOFTMAX_H
#define SYMDIV_SOFTMAX_H

#include <stddef.h>

/* Turn each column of a row-major count by n array from log weights into probabilities, and store
 * the log of the weights' sum in `totals`. */
typedef void (*softmax_kernel)(double *rows, size_t count, size_t n, double *totals);

extern const softmax_kernel symdiv_softmax_baseline, symdiv_softmax_avx2, symdiv_softmax_avx512;

#endif
