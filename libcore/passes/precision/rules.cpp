#include "libcore/passes/precision/rules.h"

#include "libcore/passes/options.h"
#include "libcore/passes/rewriting/named_attributes.h"

namespace ovtrim::passes {
namespace {

using Conversions = std::span<const PrecisionConversion>;

uint32_t retype_indices(Node& node, Conversions conversions, std::initializer_list<const char*> attributes) {
  for (const char* name : attributes) {
    ElementType* type = type_attribute(node, name);
    const ElementType wanted = type ? converted_type(conversions, *type) : ElementType::dynamic;
    if (wanted == ElementType::i32 || wanted == ElementType::i64) *type = wanted;
  }
  return 0;
}

// A Convert to boolean tests for zero, which one to an integer does not.
uint32_t retype_output(Node& node, Conversions conversions, const char* attribute) {
  ElementType* type = type_attribute(node, attribute);
  if (type && *type != ElementType::boolean) *type = converted_type(conversions, *type);
  return 0;
}

uint32_t booleans_among(const Node& node, uint32_t inputs) {
  for (int i = 0; i < node.input_count(); ++i) {
    if (node.input(i).type != ElementType::boolean) inputs &= ~bit_set(i);
  }
  return inputs;
}

}  // namespace

ElementType converted_type(Conversions conversions, ElementType type) {
  const auto found = std::ranges::find(conversions, type, &PrecisionConversion::from);
  return found == conversions.end() ? type : found->to;
}

bool needs_precision_rule(std::string_view op) {
#define RULE(Op, ...) " " #Op
  constexpr std::string_view kOps =
#include "libcore/passes/precision/rules.inc"
      " ";
  return kOps.contains(' ' + std::string(op) + ' ');
}

#undef RULE
#define INDICES(...) retype_indices(node, conversions, {__VA_ARGS__})
#define CHOSEN(attribute) retype_output(node, conversions, attribute)
#define LOGIC(...) booleans_among(node, bit_set(__VA_ARGS__))
#define STATE(input) bit_set(input)
#define RULE(Op, KIND, ...)                          \
  constinit const PrecisionRule precision_rule_##Op{ \
      []([[maybe_unused]] Node& node, [[maybe_unused]] Conversions conversions) { return KIND(__VA_ARGS__); }};
#include "libcore/passes/precision/rules.inc"

}  // namespace ovtrim::passes
