/* Every integrand, compiled for one instruction set and exported under the name VARIANT. */
#include "../excess.h"
#include "../generated/integrands.h"

const integrand_set VARIANT = {integrands, sample, rescale};
