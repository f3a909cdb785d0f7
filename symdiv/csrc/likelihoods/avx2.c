#define SYMDIV_AVX2
#define VARIANT symdiv_rows_avx2
#include "../generated/likelihoods.h"
