#define SYMDIV_AVX512
#define TABLE_NAME symdiv_fine_families_avx512
#include "fine.h"
#include "variant.h"
