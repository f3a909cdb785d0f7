#define SYMDIV_AVX2
#define VARIANT symdiv_integrands_avx2
#include "variant.h"
