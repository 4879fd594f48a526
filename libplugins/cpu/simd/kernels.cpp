// Joins each family's driver to this instruction set's inner loops, under a symbol of its own.
#include <hwy/detect_targets.h>

#include "libplugins/cpu/drivers/layer.h"
#include "libplugins/cpu/simd/declarations.h"

namespace ovtrim::cpu::OVTRIM_ISA {

// Narrow vectors gain nothing from skipping zeros or from reading f16 in place. The plain product gives the same bits.
#if HWY_BASELINE_TARGETS == HWY_AVX3 || HWY_BASELINE_TARGETS == HWY_AVX2
#define IF_WIDE(...) __VA_ARGS__
#else
#define IF_WIDE(...)
#endif

#define REAL_PRODUCT .finish = finish, .multiply = multiply_f32
#define F16_WEIGHTS IF_WIDE(.multiply_halves = multiply_f16, ).decode = decode_f16
#define DEPTHWISE .depthwise = depthwise, .slide_window = &Layer::slide_window
#define ANY_WINDOW .depthwise = slide_any_window, .slide_window = &Layer::slide_window
#define SKIPPING_ZEROS                                                                       \
  IF_WIDE(.sparse_columns = HWY_BASELINE_TARGETS == HWY_AVX3 ? 128 : 64, .compact = compact, \
          .multiply_sparse = multiply_sparse, .multiply_pixels = &Layer::multiply_skipping_zeros)
#define WINOGRAD(weights) \
  .winograd_input = winograd_input, .winograd_weights = (weights), .winograd_output = winograd_output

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
