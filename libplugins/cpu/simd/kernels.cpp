// Joins each family's driver to this instruction set's inner loops, under a symbol of its own.
#include <hwy/detect_targets.h>

#include "libplugins/cpu/drivers/layer.h"
#include "libplugins/cpu/simd/declarations.h"

namespace ovtrim::cpu::OVTRIM_ISA {

// Narrow vectors gain nothing from these two, and the plain product gives the same bits.
#if HWY_BASELINE_TARGETS == HWY_AVX3 || HWY_BASELINE_TARGETS == HWY_AVX2
#define OVTRIM_SPARSE &Layer::multiply_skipping_zeros
#define OVTRIM_HALVES multiply_f16
#define OVTRIM_SKIPPING_ZEROS \
  .sparse_columns = HWY_BASELINE_TARGETS == HWY_AVX3 ? 128 : 64, .compact = compact, .multiply_sparse = multiply_sparse
#else
#define OVTRIM_SPARSE nullptr
#define OVTRIM_HALVES nullptr
#define OVTRIM_SKIPPING_ZEROS
#endif

#define FAMILY(name, driver, ...)                                                                      \
  static constexpr Routines name##_routines{__VA_ARGS__};                                              \
  static void run_family_##name(const driver##_parameters& parameters, const KernelContext& context) { \
    run_##driver(parameters, context, name##_routines);                                                \
  }                                                                                                    \
  extern const Kernel kernel_##name;                                                                   \
  constinit const Kernel kernel_##name = make_kernel<driver##_parameters, infer_##driver, run_family_##name>();
#include "libplugins/cpu/families.inc"
#undef FAMILY

}  // namespace ovtrim::cpu::OVTRIM_ISA
