#define SYMDIV_AVX512
#define TABLE_NAME symdiv_families_avx512
#define FINER symdiv_fine_families_avx2
#include "rough.h"
#include "variant.h"
