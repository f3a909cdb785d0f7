#define SYMDIV_AVX512
#define VARIANT symdiv_integrands_avx512
#include "variant.h"
