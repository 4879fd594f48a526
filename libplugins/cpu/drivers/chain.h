// How a kernel runs the chain that was fused into it.
#pragma once

#include "libplugins/cpu/drivers/drivers.h"

namespace ovtrim::cpu {

// Sets the output's shape to `shape`, broadcast with the chain's operands.
void set_chained_shape(const Chain& chain, PartialShape shape, ShapeContext& context);

// For operands that have the shape of the chain's input.
Epilogue bind_chain(const Chain& chain, const KernelContext& context);

// Calls `compute` to fill a tensor of `shape` through an epilogue. That is the chain itself and the step's output,
// unless dynamic shapes have turned out to need broadcasting, for which the chain gets a pass of its own.
void compute_with_chain(const Chain& chain, const Shape& shape, const KernelContext& context, const Routines& routines,
                        FunctionRef<void(const Epilogue& epilogue, Rows output)> compute);

// The first links of an epilogue, where a multiplying loop can apply them to its registers.
struct ChainHead {
  Rows addend;
  const Link* activation = nullptr;  // a clamp for all columns, or a PRelu with a slope for each
  std::span<const Link> links;       // of an int8 product
};

// Both remove those links from `epilogue`.
ChainHead take_head(Epilogue& epilogue, bool with_addend);
ChainHead take_int8_head(Epilogue& epilogue, bool with_addend);

}  // namespace ovtrim::cpu
