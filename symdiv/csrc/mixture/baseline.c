#define VARIANT symdiv_softmax_baseline
#include "variant.h"
