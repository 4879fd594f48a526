#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "libcore/base/element_type.h"

namespace ovtrim {
class Node;
struct PrecisionConversion;
}  // namespace ovtrim

namespace ovtrim::passes {

// The type that `type` becomes, which may be itself.
ElementType converted_type(std::span<const PrecisionConversion> conversions, ElementType type);

// Sets the attributes that choose a node's output types, and gives the bit_set of the inputs that keep their types.
struct PrecisionRule {
  uint32_t (*apply)(Node& node, std::span<const PrecisionConversion> conversions);
};

#define RULE(Op, ...) extern const PrecisionRule precision_rule_##Op;
#include "libcore/passes/precision/rules.inc"
#undef RULE

// Whether the full build has one.
bool needs_precision_rule(std::string_view op);
// Null if there is none, or it was trimmed away.
const PrecisionRule* find_precision_rule(std::string_view op);

}  // namespace ovtrim::passes
