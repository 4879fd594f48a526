#pragma once

#include "libcore/passes/rewriting/matching.h"

namespace ovtrim::vpu {

using passes::has_binary_attributes;
using passes::is_convolution;

inline bool is_one_of(const Node& node, std::string_view types) { return passes::lists(types, node.type()); }

inline bool is_pooling(const Node& node) { return is_one_of(node, "MaxPool AvgPool AdaptiveMaxPool AdaptiveAvgPool"); }

// Each output element comes from one element of each input, after broadcasting.
inline bool is_element_wise(const Node& node) {
  return passes::is_unary(node) || has_binary_attributes(node) || is_one_of(node, "PRelu Identity");
}

}  // namespace ovtrim::vpu
