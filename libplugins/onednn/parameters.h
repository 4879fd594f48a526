// What lowering tells oneDNN's kernels. It is stored in .ovt files, and holds nothing that depends on oneDNN's version.
#pragma once

#include "libcore/ops/kernel.h"
#include "libplugins/cpu/parameters.h"

namespace ovtrim::onednn {

enum class Operation : uint8_t { convolution, deconvolution, matmul };

// On a CPU that lacks the instructions for bf16 or int8, the same weights are multiplied in f32.
enum class Arithmetic : uint8_t { f32, bf16, int8 };

// Input 0 is dense, with its channels last. Input 1 is the weights: [groups, out, in, taps...] or [..., in, out].
// The chain's constants and operands follow.
struct LayerParameters {
  TransposedConvolutionAttributes attributes;
  Operation operation = Operation::convolution;
  Arithmetic arithmetic = Arithmetic::f32;
  bool has_constant_weights = true;
  bool swaps_weights = false;  // their axes `in` and `out` have changed places
  bool has_bias = false;
  uint8_t zero_level = 0;  // subtracted from an input of levels
  uint8_t unused[6] = {};
  uint32_t bias = 0;  // an offset into the chain's constants
  cpu::Chain chain;   // only links that become post-ops; at most one operand, of the output's shape
};

void infer_layer(const LayerParameters& layer, ShapeContext& context);

// primitives/kernel.cpp defines it where oneDNN is linked, and loader.cpp where it is loaded on first use.
extern const Kernel kernel_layer;

}  // namespace ovtrim::onednn
