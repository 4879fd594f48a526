// The types in which a user gives a model's inputs and gets its outputs. For IR v10 they differ from the graph's.
#pragma once

#include "libcore/graph/graph.h"

namespace ovtrim {

inline ElementType input_type(const Graph& graph, const Node& parameter) {
  const ElementType type = parameter.output().type;
  return graph.ir_version == 10 && type == ElementType::f16 ? ElementType::f32 : type;
}

inline ElementType output_type(const Graph& graph, const Node& result) {
  const ElementType type = result.output().type;
  if (graph.ir_version != 10) return type;
  return is_integer(type) && bits_of(type) >= 32 ? ElementType::i32 : ElementType::f32;
}

}  // namespace ovtrim
