// Weights stay in the model's order in a .ovt, since oneDNN's own layouts depend on the CPU and on its version.
#pragma once

#include "libplugins/cpu/lowering/weights.h"
#include "libplugins/onednn/parameters.h"

namespace ovtrim::onednn {

// As bf16 for that arithmetic. Otherwise as f16 if that rounds nothing, or else as f32.
Constant real_weights(const cpu::Weights& weights, const Shape& shape, Arithmetic arithmetic);

struct IntegerWeights {
  Constant codes;  // i8
  uint8_t zero_level = 0;
  cpu::Affine epilogue;  // what makes reals of the sums
};

// For an input of `levels`. Nothing unless integer products give what the model says: that takes i8 weights with a
// scale for each output channel, one scale for the input and, with padding, a level that stands for zero.
std::optional<IntegerWeights> integer_weights(const cpu::Weights& weights, const Shape& shape,
                                              const LayerParameters& layer, const cpu::Affine& levels);

int64_t output_channels_of(const LayerParameters& layer, const Shape& weights);

}  // namespace ovtrim::onednn
