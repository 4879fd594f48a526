#include "libcc/markers.h"
#include "libcore/ops/op.h"

namespace ovtrim {

#define OP(Name, TYPES, ...)           \
  extern const OpDefinition op_##Name; \
  OVTRIM_CC_IF(ovtrim_op_##Name, constexpr OpType k##Name{#Name, bit_set(__VA_ARGS__), &op_##Name};)
#include "libcore/ops/op_list.inc"
#undef OP

constexpr cc::Entry<OpType> kOps[] = {
#define OP(Name, ...) OVTRIM_FACTORY_ENTRY(ovtrim_op, Name, k##Name)
#include "libcore/ops/op_list.inc"
#undef OP
    {}};

const OpType* find_op(std::string_view name) { return OVTRIM_FACTORY_CREATE(ovtrim_op, kOps, name); }

std::vector<const OpType*> all_ops() {
  std::vector<const OpType*> ops;
  for (const auto* entry = kOps; entry->value; ++entry) ops.push_back(entry->value);
  return ops;
}

}  // namespace ovtrim
