#include "libcc/markers.h"
#include "libcore/passes/precision/rules.h"

namespace ovtrim::passes {

constexpr cc::Entry<PrecisionRule> kRules[] = {
#define RULE(Op, ...) OVTRIM_FACTORY_ENTRY(ovtrim_precision, Op, precision_rule_##Op)
#include "libcore/passes/precision/rules.inc"
    {}};

const PrecisionRule* find_precision_rule(std::string_view op) {
  return OVTRIM_FACTORY_CREATE(ovtrim_precision, kRules, op);
}

}  // namespace ovtrim::passes
