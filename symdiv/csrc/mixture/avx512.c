#define SYMDIV_AVX512
#define VARIANT symdiv_softmax_avx512
#include "variant.h"
