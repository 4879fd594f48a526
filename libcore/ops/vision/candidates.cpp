#include "libcore/ops/vision/candidates.h"

#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

namespace ovtrim {
namespace {

// The compiler's portable vectors: SSE2 on x86-64 and NEON on aarch64.
using FourFloats = float __attribute__((vector_size(16)));
using FourFlags = int32_t __attribute__((vector_size(16)));

bool any_of(FourFlags flags) {
  const auto halves = std::bit_cast<std::array<uint64_t, 2>>(flags);
  return (halves[0] | halves[1]) != 0;
}

// Most scores are low, so they are ruled out a block at a time.
constexpr int64_t kBlock = 16;
bool any_above(const float* scores, float threshold) {
  FourFloats block[kBlock / 4];
  std::memcpy(block, scores, sizeof(block));
  return any_of((block[0] > threshold) | (block[1] > threshold) | (block[2] > threshold) | (block[3] > threshold));
}

// Rises with `index`, or if that is null as the score falls.
uint32_t sort_key(const Candidate& candidate, int32_t Candidate::* index) {
  if (index) return candidate.*index;
  const auto bits = std::bit_cast<uint32_t>(candidate.score + 0.0F);  // the sum turns -0 into 0
  return bits >> 31 ? bits : bits ^ INT32_MAX;
}

template <class T>
T overlap_length(T begin, T end, float other_begin, float other_end) {
  const T length = (end < other_end ? end : other_end) - (begin > other_begin ? begin : other_begin);
  return length > 0 ? length : 0;
}

// Of one box or four with another.
template <class Boxes>
auto overlap_ratio(const Boxes& a, const Box& b) {
  const auto shared =
      overlap_length(a.left, a.right, b.left, b.right) * overlap_length(a.top, a.bottom, b.top, b.bottom);
  const auto ratio = shared / ((a.right - a.left) * (a.bottom - a.top) + b.area() - shared);
  return shared > 0 ? ratio : 0;
}

}  // namespace

struct Candidates::FourBoxes {
  FourFloats left, top, right, bottom;
};

Box Box::clipped(float width, float height) const {
  const auto clip = [](float x, float limit) { return std::max(0.0F, std::min(limit, x)); };
  return {clip(left, width), clip(top, height), clip(right, width), clip(bottom, height)};
}

float intersection_over_union(const Box& a, const Box& b) { return overlap_ratio(a, b); }

float inclusive_threshold(float threshold) { return std::nextafter(threshold, -INFINITY); }

Candidates::Candidates(const KernelContext& context, int64_t capacity, int64_t boxes) {
  OVTRIM_CHECK(std::max(capacity, boxes) < INT32_MAX, "there are more than 2^31 boxes");
  static_assert(sizeof(FourBoxes) == 4 * sizeof(Candidate));
  items_ = context.scratch<Candidate>(2 * capacity + round_up(boxes, 4));
  spare_ = items_ + capacity;
  kept_ = reinterpret_cast<FourBoxes*>(spare_ + capacity);
}

void Candidates::add_above(float threshold, const float* scores, int64_t count, int64_t stride, Candidate like) {
  Candidate* next = end();
  for (int64_t first = 0; first < count; first += kBlock) {
    if (stride == 1 && first + kBlock <= count && !any_above(scores + first, threshold)) continue;
    for (int64_t box = first; box < std::min(first + kBlock, count); ++box) {
      const float score = scores[box * stride];
      if (score > threshold) *next++ = {score, static_cast<int32_t>(box), like.label, like.image};
    }
  }
  size_ = next - items_;
}

void Candidates::keep_if(int64_t first, FunctionRef<bool(const Candidate&)> is_kept) {
  for (int64_t i = first, count = std::exchange(size_, first); i < count; ++i) {
    if (is_kept(items_[i])) push_back(items_[i]);
  }
}

// A radix sort is small and stable, and has no branches to mispredict.
void Candidates::sort(int64_t first, int32_t Candidate::* index) {
  const int64_t count = size_ - first;
  Candidate* source = items_ + first;
  Candidate* target = spare_;
  for (int shift = 0; shift < 32 && count > 1; shift += 8) {
    uint32_t starts[256] = {};
    const auto bucket = [&](int64_t i) -> uint32_t& { return starts[sort_key(source[i], index) >> shift & 255]; };
    for (int64_t i = 0; i < count; ++i) ++bucket(i);
    if (bucket(0) == count) continue;
    uint32_t total = 0;
    for (uint32_t& start : starts) total += std::exchange(start, total);
    for (int64_t i = 0; i < count; ++i) target[bucket(i)++] = source[i];
    std::swap(source, target);
  }
  if (source == spare_) std::copy_n(spare_, count, items_ + first);
}

void Candidates::sort_by(int64_t first, int32_t Candidate::* index) { sort(first, index); }

void Candidates::keep_best(int64_t first, int64_t limit) {
  if (limit >= 0 && (size_ - first) / 2 > limit) {
    // A histogram of the keys' leading bits rules out most of those that a sort would only put last.
    constexpr int kShift = 20;
    uint32_t counts[1 << (32 - kShift)] = {};
    for (int64_t i = first; i < size_; ++i) ++counts[sort_key(items_[i], nullptr) >> kShift];
    uint32_t buckets = 0;
    for (int64_t total = 0; total < limit;) total += counts[buckets++];
    int64_t kept = first;
    for (int64_t i = first; i < size_; ++i) {
      items_[kept] = items_[i];
      kept += sort_key(items_[i], nullptr) >> kShift < buckets;
    }
    size_ = kept;
  }
  sort(first, nullptr);
  size_ = first + limited(size_ - first, limit);
}

void Candidates::suppress(int64_t first, SuppressionRule rule, FunctionRef<Box(const Candidate&)> box_of) {
  int64_t kept = 0;
  for (int64_t i = first; i < size_ && kept != rule.limit; ++i) {
    const Box box = box_of(items_[i]);
    bool overlaps = false;
    for (int64_t block = 0; 4 * block < kept && !overlaps; ++block) {
      overlaps = any_of(overlap_ratio(kept_[block], box) > rule.threshold);
    }
    if (overlaps) continue;
    // The block's unused lanes repeat its last box.
    FourBoxes& block = kept_[kept / 4];
    for (int64_t lane = kept % 4; lane < 4; ++lane) {
      block.left[lane] = box.left;
      block.top[lane] = box.top;
      block.right[lane] = box.right;
      block.bottom[lane] = box.bottom;
    }
    items_[first + kept++] = items_[i];
    if (rule.threshold > 0.5F) rule.threshold *= rule.eta;
  }
  size_ = first + kept;
}

}  // namespace ovtrim
