#define SYMDIV_AVX2
#define TABLE_NAME symdiv_families_avx2
#define FINER symdiv_fine_families_avx2
#include "rough.h"
#include "variant.h"
