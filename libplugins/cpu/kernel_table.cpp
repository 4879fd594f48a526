#include "libplugins/cpu/kernel_table.h"

#include "libcc/markers.h"

namespace ovtrim::cpu {

constexpr cc::Entry<Kernel> kKernels[] = {{}};

const Kernel* find_kernel(std::string_view name) { return OVTRIM_FACTORY_CREATE(ovtrim_kernel, kKernels, name); }

}  // namespace ovtrim::cpu
