#include "libcc/markers.h"
#include "libcore/ops/type_sets.h"

namespace ovtrim {

struct Kernel;

#define OP(Name, TYPES, ...) OVTRIM_TYPES_##TYPES(KERNEL, Name)

#define KERNEL(Name, suffix, T) extern const Kernel kernel_##Name##_##suffix;
#include "libcore/ops/op_list.inc"
KERNEL(Convert, plain, void)
#undef KERNEL

constexpr cc::Entry<Kernel> kKernels[] = {
#define KERNEL(Name, suffix, T) OVTRIM_FACTORY_ENTRY(ovtrim_kernel, Name##_##suffix, kernel_##Name##_##suffix)
#include "libcore/ops/op_list.inc"
#undef KERNEL
    OVTRIM_FACTORY_ENTRY(ovtrim_kernel, Convert_plain, kernel_Convert_plain){}};

const Kernel* find_portable_kernel(std::string_view name) {
  return OVTRIM_FACTORY_CREATE(ovtrim_kernel, kKernels, name);
}

}  // namespace ovtrim
