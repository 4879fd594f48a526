// The sort and the suppression loop that all detection ops share.
#pragma once

#include "libcore/ops/kernel.h"

namespace ovtrim {

struct Box {
  float left;
  float top;
  float right;
  float bottom;

  float area() const { return (right - left) * (bottom - top); }
  // For pixel coordinates, where a box includes its last column and row.
  Box grown(float pixel) const { return {left, top, right + pixel, bottom + pixel}; }
  Box divided(float width, float height) const { return {left / width, top / height, right / width, bottom / height}; }
  // Into [0, width] and [0, height].
  Box clipped(float width, float height) const;
  static Box at(const float* corners) { return {corners[0], corners[1], corners[2], corners[3]}; }
  void store(float* corners) const {
    std::ranges::copy(std::initializer_list<float>{left, top, right, bottom}, corners);
  }
};

float intersection_over_union(const Box& a, const Box& b);

struct Candidate {
  float score;
  int32_t box;
  int32_t label;
  int32_t image;
};

struct SuppressionRule {
  // A box goes if its intersection over union with a better one of those kept is above this.
  float threshold;
  // The most boxes to keep; negative for all.
  int64_t limit = -1;
  // Multiplies the threshold after each box that is kept, while that is above 0.5.
  float eta = 1;
};

// The largest threshold that also suppresses an overlap of exactly `threshold`.
float inclusive_threshold(float threshold);

// A list in the kernel's scratch memory. Its operations work on the candidates from `first` on, so that the results
// of one class or image can stay in place while the next is worked out behind them. All sorts are stable.
class Candidates {
 public:
  // Fails if `capacity` or `boxes` is too large for 32-bit indices. At most `boxes` go into one suppress().
  Candidates(const KernelContext& context, int64_t capacity, int64_t boxes);

  int64_t size() const { return size_; }
  Candidate* begin() const { return items_; }
  Candidate* end() const { return items_ + size_; }
  Candidate& operator[](int64_t index) const { return items_[index]; }
  void push_back(const Candidate& candidate) { items_[size_++] = candidate; }
  void resize(int64_t size) { size_ = size; }

  // Adds a copy of `like` for each of `count` boxes whose score is above the threshold.
  void add_above(float threshold, const float* scores, int64_t count, int64_t stride, Candidate like);
  void keep_if(int64_t first, FunctionRef<bool(const Candidate&)> is_kept);
  // Sorts by falling score, and keeps at most `limit` unless that is negative.
  void keep_best(int64_t first, int64_t limit = -1);
  // Sorts by a rising index.
  void sort_by(int64_t first, int32_t Candidate::* index);
  // Greedy non-maximum suppression of candidates that keep_best() has sorted.
  void suppress(int64_t first, SuppressionRule rule, FunctionRef<Box(const Candidate&)> box_of);

  // Room for a number for each of `boxes`, which lasts until the next suppress().
  float* workspace() const { return reinterpret_cast<float*>(kept_); }

 private:
  struct FourBoxes;

  void sort(int64_t first, int32_t Candidate::* index);

  Candidate* items_;
  Candidate* spare_;
  FourBoxes* kept_;
  int64_t size_ = 0;
};

// `count`, or `limit` if that is smaller and not negative.
constexpr int64_t limited(int64_t count, int64_t limit) { return limit >= 0 && limit < count ? limit : count; }

}  // namespace ovtrim
