#define SYMDIV_AVX512
#define VARIANT symdiv_rows_avx512
#include "../generated/likelihoods.h"
