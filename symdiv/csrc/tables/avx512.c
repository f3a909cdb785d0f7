#define SYMDIV_AVX512
#define VARIANT symdiv_avx512
#include "variant.h"
