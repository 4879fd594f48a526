#pragma once

#include "libplugins/vpu/phases.h"
#include "libplugins/vpu/plan.h"

namespace ovtrim::vpu {

// Puts a convolution, pooling or fully connected layer on the NCE and tiles it, or notes the rule that it breaks.
// Any other stage is left as it is.
void try_nce(Stage& stage, const Phases& phases, int cmx_slices);

}  // namespace ovtrim::vpu
