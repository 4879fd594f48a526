#pragma once

#include "libplugins/cpu/compiler.h"

namespace ovtrim::onednn {

// A provider for cpu::Options. It takes convolutions, their transposes and MatMuls, with the element-wise nodes that
// follow them, and leaves the others to the native kernels.
bool lower(cpu::CpuLowering& lowering, const Node& node);

}  // namespace ovtrim::onednn
