// The reader refuses a file past these limits, which docs/formats.md lists for users.
#pragma once

#include <cstdint>

namespace ovtrim::ir {

constexpr int64_t kMaxXmlBytes = int64_t{512} << 20;
constexpr int64_t kMaxLayers = 1'000'000;  // those of all bodies included
constexpr int kMaxBodyDepth = 32;
// Lower, since each level of loops may infer its body several times.
constexpr int kMaxLoopDepth = 8;
constexpr int kMaxMetadataDepth = 64;

}  // namespace ovtrim::ir
