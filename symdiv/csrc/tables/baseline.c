#define VARIANT symdiv_baseline
#include "variant.h"
