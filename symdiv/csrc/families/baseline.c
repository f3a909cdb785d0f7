#define TABLE_NAME symdiv_families_baseline
#define FINER symdiv_fine_families_baseline
#include "rough.h"
#include "variant.h"
