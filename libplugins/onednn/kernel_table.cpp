#include "libplugins/onednn/kernel_table.h"

#include "libcc/markers.h"

namespace ovtrim::onednn {

extern const Kernel kernel_layer;

// One kernel serves all, since oneDNN generates its code at run time. The names tell users what runs where.
// clang-format off
constexpr cc::Entry<Kernel> kKernels[] = {
    OVTRIM_FACTORY_ENTRY(ovtrim_kernel, onednn_convolution_f32, kernel_layer)
    OVTRIM_FACTORY_ENTRY(ovtrim_kernel, onednn_convolution_bf16, kernel_layer)
    OVTRIM_FACTORY_ENTRY(ovtrim_kernel, onednn_convolution_int8, kernel_layer)
    OVTRIM_FACTORY_ENTRY(ovtrim_kernel, onednn_deconvolution_f32, kernel_layer)
    OVTRIM_FACTORY_ENTRY(ovtrim_kernel, onednn_deconvolution_bf16, kernel_layer)
    OVTRIM_FACTORY_ENTRY(ovtrim_kernel, onednn_matmul_f32, kernel_layer)
    OVTRIM_FACTORY_ENTRY(ovtrim_kernel, onednn_matmul_bf16, kernel_layer)
    OVTRIM_FACTORY_ENTRY(ovtrim_kernel, onednn_matmul_int8, kernel_layer)
    {}};
// clang-format on

bool is_built() { return true; }

const Kernel* find_kernel(std::string_view name) { return OVTRIM_FACTORY_CREATE(ovtrim_kernel, kKernels, name); }

}  // namespace ovtrim::onednn
