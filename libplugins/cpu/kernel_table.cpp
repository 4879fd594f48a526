#include "libplugins/cpu/kernel_table.h"

#include "libcc/markers.h"

// Keep these in step with the instruction sets in CMakeLists.txt.
#if defined(__x86_64__)
#define FAMILY(name, ...) KERNEL(name, scalar) KERNEL(name, sse4) KERNEL(name, avx2) KERNEL(name, avx512)
#elif defined(__aarch64__)
#define FAMILY(name, ...) KERNEL(name, scalar) KERNEL(name, neon)
#else
#define FAMILY(name, ...) KERNEL(name, scalar)
#endif

namespace ovtrim::cpu {

extern const Kernel kernel_cpu_transpose;

#define KERNEL(name, isa)            \
  namespace isa {                    \
  extern const Kernel kernel_##name; \
  }
#include "libplugins/cpu/families.inc"
#undef KERNEL

constexpr cc::Entry<Kernel> kKernels[] = {
#define KERNEL(name, isa) OVTRIM_FACTORY_ENTRY(ovtrim_kernel, cpu_##name##_##isa, isa::kernel_##name)
#include "libplugins/cpu/families.inc"
#undef KERNEL
    OVTRIM_FACTORY_ENTRY(ovtrim_kernel, cpu_transpose, kernel_cpu_transpose){}};

const Kernel* find_kernel(std::string_view name) { return OVTRIM_FACTORY_CREATE(ovtrim_kernel, kKernels, name); }

}  // namespace ovtrim::cpu
