#pragma once

#include "libplugins/onednn/primitives/problem.h"

namespace ovtrim::onednn {

// A chain as oneDNN's post-ops. If it has an operand, that must be in the target when the primitive starts.
struct PostOps {
  dnnl::post_ops list;
  std::unordered_map<int, dnnl::memory> arguments;  // views of the chain's constants
};

PostOps post_ops_of(const cpu::Chain& chain, const float* constants, const Views& views);

}  // namespace ovtrim::onednn
