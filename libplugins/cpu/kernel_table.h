#pragma once

#include <string_view>

namespace ovtrim {
struct Kernel;
}

namespace ovtrim::cpu {

// A tuned kernel by its name in usage files: a family and an instruction set, such as "cpu_gemm_f16_avx2".
// Null if this build lacks it.
const Kernel* find_kernel(std::string_view name);

}  // namespace ovtrim::cpu
