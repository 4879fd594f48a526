#include "libcc/markers.h"
#include "libcore/passes/passes.h"

namespace ovtrim::passes {

#define DEFINE(key, kind) OVTRIM_CC_IF(ovtrim_pass_##key, constexpr Pass pass_##key{.kind = &(key)};)
#define STEP(key, ...) DEFINE(key, step)
#define SWEEP(key, ...) DEFINE(key, sweep)
#define RULE(key, ...) DEFINE(key, rule)
#include "libcore/passes/pass_list.inc"
#undef DEFINE

constexpr cc::Entry<Pass> kPasses[] = {
#define DEFINE(key, kind) OVTRIM_FACTORY_ENTRY(ovtrim_pass, key, pass_##key)
#include "libcore/passes/pass_list.inc"
    {}};

const Pass* find_pass(std::string_view key) { return OVTRIM_FACTORY_CREATE(ovtrim_pass, kPasses, key); }

}  // namespace ovtrim::passes
