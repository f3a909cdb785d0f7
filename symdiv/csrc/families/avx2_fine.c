#define SYMDIV_AVX2
#define TABLE_NAME symdiv_fine_families_avx2
#include "fine.h"
#include "variant.h"
