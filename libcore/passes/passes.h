// Declares every pass, and the table that finds them.
#pragma once

#include <cstdint>
#include <string_view>

namespace ovtrim {
class Graph;
class Node;
class Value;
struct PassOptions;
struct PassReport;
}  // namespace ovtrim

namespace ovtrim::passes {

class Rewriter;

#define STEP(key, ...) int64_t key(Graph& graph, const PassOptions& options, PassReport& report);
#define SWEEP(key, ...) void key(Rewriter& rewriter);
#define RULE(key, ...) Value* key(Rewriter& rewriter, Node& node);
#include "libcore/passes/pass_list.inc"
#undef STEP
#undef SWEEP
#undef RULE

// One of the three is set.
struct Pass {
  int64_t (*step)(Graph&, const PassOptions&, PassReport&) = nullptr;
  void (*sweep)(Rewriter&) = nullptr;
  Value* (*rule)(Rewriter&, Node&) = nullptr;
};

// Null if it was trimmed away.
const Pass* find_pass(std::string_view key);

}  // namespace ovtrim::passes
