#pragma once

#include <cstdint>

#include "libcore/ops/kernel.h"

namespace ovtrim {

struct Complex {
  double real;
  double imaginary;
};

// A discrete Fourier transform of any size, in O(size log size).
class Fft {
 public:
  // The items of memory that a transform of this size needs for a pool's threads.
  static int64_t memory_size(int64_t size, const ThreadPool& threads);
  // An inverse transform also divides by the size.
  Fft(int64_t size, bool inverse, Complex* memory);

  // Where a thread puts the input. It holds zeros.
  Complex* clear_input(int thread) const;
  // Makes the second half of that input the mirror image of the first, as in the spectrum of a real signal.
  void mirror_input(int thread) const;
  // The result is valid until that thread's next call.
  const Complex* transform(int thread) const;

 private:
  Complex* input(int thread) const { return tables_ + (3 + 2 * thread) * length_; }
  void decimate(const Complex* source, Complex* target, int64_t stride) const;

  int64_t size_;
  // The size itself if it has only small factors, and otherwise that of the convolution that stands in for it.
  int64_t length_;
  bool inverse_;
  Complex* tables_;  // roots of unity, a chirp and its spectrum; then two buffers for each thread
};

}  // namespace ovtrim
