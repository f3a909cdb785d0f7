/* Every kernel, compiled for one instruction set and exported under the name VARIANT. */
#include "../columns.h"
#include "../generated/links.h"

const kernel_set VARIANT = {links, {combine, project, gram}};
