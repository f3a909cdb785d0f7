#define VARIANT symdiv_integrands_baseline
#include "variant.h"
