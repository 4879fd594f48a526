#pragma once

#include <string_view>

namespace ovtrim {
struct Kernel;
}

namespace ovtrim::onednn {

// False if ovtrim was built without oneDNN.
bool is_built();

// A kernel by its name in usage files, such as "onednn_convolution_f32". Null if this build lacks it.
const Kernel* find_kernel(std::string_view name);

constexpr std::string_view kKernelPrefix = "onednn_";

}  // namespace ovtrim::onednn
