#include "apps/runner/size_guesses.h"

#include <cstdlib>
#include <cstring>

namespace ovtrim {
namespace {

constexpr int kFirstSize = 32;
constexpr int kLargestSize = 1 << 20;

}  // namespace

SizeGuesses::SizeGuesses() {
  // Strided networks want multiples of 32, and some a fair size. The small sizes suit axes that constants index.
  for (const int size : {kFirstSize, 64, 224, 256, 384, 8, 4, 3, 2, 1, 128, 512}) guesses_.push_back({size});
  for (const bool are_last : {false, true}) guesses_.push_back({224, 3, are_last});
  for (const int size : {2, 3, 4, 8}) guesses_.push_back({size, 0, false, true});
}

Shape SizeGuesses::shape_within(const PartialShape& allowed) const {
  if (!allowed.has_rank()) return shape_within(PartialShape::dynamic(2));
  const Guess& guess = guesses_[current_];
  Shape shape;
  for (const Dim dim : allowed) {
    const int axis = shape.size();
    int64_t size = guess.size;
    if (axis == 0 && allowed.size() > 1 && !guess.sizes_batch) size = 1;
    const int feature_axis = guess.are_features_last ? allowed.size() - 1 : 1;
    if (guess.features && allowed.size() > 2 && axis == feature_axis) size = guess.features;
    shape.push_back(std::clamp(size, dim.min, dim.max));
  }
  return shape;
}

void SizeGuesses::learn_from(const char* message) {
  // The cause follows the layer's name, whose digits mean nothing.
  const char* cause = std::strstr(message, "): ");
  if (!cause || guesses_[current_].size != kFirstSize) return;
  for (char* end = nullptr; (cause = std::strpbrk(cause, "123456789")); cause = end) {
    const auto size = static_cast<int32_t>(std::min<int64_t>(std::strtol(cause, &end, 10), kLargestSize));
    for (const Guess& guess : {Guess{kFirstSize, size}, Guess{kFirstSize, size, true}, Guess{size}}) {
      const bool is_new = std::find(guesses_.begin(), guesses_.end(), guess) == guesses_.end();
      if (is_new && size != kFirstSize && guesses_.size() < kMostGuesses) guesses_.push_back(guess);
    }
  }
}

}  // namespace ovtrim
