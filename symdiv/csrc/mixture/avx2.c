#define SYMDIV_AVX2
#define VARIANT symdiv_softmax_avx2
#include "variant.h"
