// What a Layer's sources share.
#pragma once

#include "libplugins/cpu/drivers/layer.h"

namespace ovtrim::cpu {

// The most pixels that are multiplied by a block of weights before the next block is decoded.
constexpr int64_t kMaxChunkRows = 288;
// The most rows of weights that are decoded at once.
constexpr int64_t kMaxDecodedDepth = 512;

// A larger tensor comes from beyond the second cache.
constexpr int64_t kCachedBytes = 512 << 10;

// What one thread's buffers hold.
struct Layer::State {
  int64_t image = -1;
  int64_t first_row = 0, end_row = 0;
  int64_t prepared = -1;
  bool is_decoded = false;
  bool is_sparse = false;
};

// A chunk of pixels by one unit of columns.
struct Layer::Block {
  int thread;
  int64_t first_pixel;
  int64_t group, first_panel, first_column, columns;
  Rows target;
};

inline Layer::State& Layer::state(int thread) const { return *workspace_->at<State>(thread, state_at_); }

}  // namespace ovtrim::cpu
