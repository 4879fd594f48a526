#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ovtrim {

struct PassRecord {
  std::string name;
  int runs = 0;
  int64_t rewrites = 0;
  double seconds = 0;
};

struct DeclinedFold {
  enum class Reason : uint8_t { threshold, budget, compressed_weights, memory, rounding };

  std::string layer;
  std::string type;
  Reason reason = Reason::threshold;
  int64_t growth = 0;  // the bytes that the fold would have added to the weights
};

// A layer of the original model that was folded, fused or found dead.
struct RemovedLayer {
  std::string name;
  std::string type;
};

struct PassReport {
  std::vector<PassRecord> passes;  // in the order of their first runs
  std::vector<DeclinedFold> declined_folds;
  std::vector<RemovedLayer> removed_layers;  // without Constants
  std::vector<std::string> kept_in_f32;      // layers that a change of precision would have harmed
};

}  // namespace ovtrim
