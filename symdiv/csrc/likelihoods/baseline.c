#define VARIANT symdiv_rows_baseline
#include "../generated/likelihoods.h"
