#pragma once

#include "libcore/base/partial_shape.h"

namespace ovtrim {

// Sizes to try for open dimensions, one guess after another.
class SizeGuesses {
 public:
  SizeGuesses();

  // Moves to the next guess, at first to the first. False when none is left.
  bool next() { return ++current_ < guesses_.size(); }
  Shape shape_within(const PartialShape& allowed) const;
  // A shape rule that fails names the sizes that it wanted, so those are tried too.
  void learn_from(const char* message);

 private:
  struct Guess {
    int32_t size;
    int32_t features = 0;  // where not 0: the size of one axis, such as an image's channels
    bool are_features_last = false;
    bool sizes_batch = false;  // otherwise the first of several axes is as small as it may be

    bool operator==(const Guess&) const = default;
  };
  static constexpr int kMostGuesses = 64;

  InlineVector<Guess, kMostGuesses> guesses_;
  int current_ = -1;
};

}  // namespace ovtrim
