// Reaches an attribute by its name in the IR, for code that serves many ops or one whose struct is private.
#pragma once

#include "libcore/graph/graph.h"

namespace ovtrim::passes {

// Null if this version of the op has no such attribute. Call infer() after a change.
ElementType* type_attribute(Node& node, std::string_view name);

// These set an integer and an enum.
void set_attribute(Node& node, std::string_view name, int64_t number);
void set_attribute(Node& node, std::string_view name, std::string_view spelling);

}  // namespace ovtrim::passes
