#define TABLE_NAME symdiv_fine_families_baseline
#include "fine.h"
#include "variant.h"
