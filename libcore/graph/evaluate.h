#pragma once

#include "libcore/graph/graph.h"

namespace ovtrim {

// The name of the portable kernel for a node whose deciding tensor (OpTraits::typed_by) has the given type.
std::string portable_kernel_name(const Node& node, ElementType deciding_type);

// The type in which the node's portable kernel takes or gives a tensor of `type`.
ElementType portable_type(const Node& node, ElementType type);

// Whether the node has a portable kernel, and outputs that its inputs alone decide.
bool can_evaluate(const Node& node);

enum class Rounding {
  to_declared_types,
  // Reals stay f32, as they do on the CPU, and an op that moves data keeps the type that it was given.
  keep_wide,
};

// Runs the node's portable kernel on `inputs`, whatever its real inputs are. Errors name the layer.
std::vector<Constant> evaluate(const Node& node, const std::vector<Constant>& inputs,
                               Rounding rounding = Rounding::to_declared_types);

}  // namespace ovtrim
