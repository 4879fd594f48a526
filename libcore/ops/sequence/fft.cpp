// Cooley and Tukey's mixed-radix transform, and Bluestein's chirp for sizes with a large prime factor.
#include "libcore/ops/sequence/fft.h"

#include <bit>
#include <cmath>
#include <numbers>

namespace ovtrim {
namespace {

constexpr int64_t kLargestRadix = 31;

Complex operator*(Complex a, Complex b) {
  return {a.real * b.real - a.imaginary * b.imaginary, a.real * b.imaginary + a.imaginary * b.real};
}
Complex conjugate(Complex a) { return {a.real, -a.imaginary}; }

// e^(-2 pi i * numerator / denominator)
Complex unit_root(int64_t numerator, int64_t denominator) {
  const double angle = -2 * std::numbers::pi * static_cast<double>(numerator) / static_cast<double>(denominator);
  return {std::cos(angle), std::sin(angle)};
}

int64_t working_length(int64_t size) {
  OVTRIM_CHECK(size > 0 && size < 1 << 30, "a transform has size %ld, outside 1..2^30", size);
  int64_t rest = size;
  for (int64_t radix = 2; radix <= kLargestRadix; ++radix) {
    while (rest % radix == 0) rest /= radix;
  }
  return rest == 1 ? size : static_cast<int64_t>(std::bit_ceil<uint64_t>(2 * size - 1));
}

}  // namespace

int64_t Fft::memory_size(int64_t size, const ThreadPool& threads) {
  return (3 + 2 * threads.size()) * working_length(size);
}

Fft::Fft(int64_t size, bool inverse, Complex* memory)
    : size_(size), length_(working_length(size)), inverse_(inverse), tables_(memory) {
  for (int64_t i = 0; i < length_; ++i) tables_[i] = unit_root(i, length_);
  if (length_ == size_) return;
  Complex* chirp = tables_ + length_;
  Complex* filter = clear_input(0);
  for (int64_t i = 0; i < size_; ++i) {
    chirp[i] = unit_root(i * i % (2 * size_), 2 * size_);
    filter[i] = filter[(length_ - i) % length_] = conjugate(chirp[i]);
  }
  decimate(filter, chirp + length_, 1);
}

Complex* Fft::clear_input(int thread) const {
  std::fill_n(input(thread), length_, Complex());
  return input(thread);
}

void Fft::mirror_input(int thread) const {
  Complex* values = input(thread);
  for (int64_t i = size_ / 2 + 1; i < size_; ++i) values[i] = conjugate(values[size_ - i]);
}

// Transforms every stride-th item of the source.
void Fft::decimate(const Complex* source, Complex* target, int64_t stride) const {
  const int64_t size = length_ / stride;
  int64_t radix = std::min<int64_t>(2, size);
  while (size % radix != 0) ++radix;
  const int64_t part = size / radix;
  for (int64_t r = 0; r < radix; ++r) {
    if (part == 1) target[r] = source[r * stride];
    if (part > 1) decimate(source + r * stride, target + r * part, stride * radix);
  }
  Complex parts[kLargestRadix];
  for (int64_t first = 0; first < part; ++first) {
    for (int64_t r = 0; r < radix; ++r) parts[r] = target[first + r * part];
    for (int64_t k = first; k < size; k += part) {
      Complex sum = parts[0];
      for (int64_t r = 1, root = 0; r < radix; ++r) {
        root += k * stride;
        if (root >= length_) root -= length_;
        const Complex term = parts[r] * tables_[root];
        sum = {sum.real + term.real, sum.imaginary + term.imaginary};
      }
      target[k] = sum;
    }
  }
}

const Complex* Fft::transform(int thread) const {
  Complex* values = input(thread);
  Complex* result = values + length_;
  // An inverse transform is a forward one of the input in reverse order.
  if (inverse_) std::reverse(values + 1, values + size_);
  double scale = inverse_ ? 1 / static_cast<double>(size_) : 1;
  if (length_ == size_) {
    decimate(values, result, 1);
  } else {
    const Complex* chirp = tables_ + length_;
    for (int64_t i = 0; i < size_; ++i) values[i] = values[i] * chirp[i];
    decimate(values, result, 1);
    for (int64_t i = 0; i < length_; ++i) values[i] = conjugate(result[i] * chirp[length_ + i]);
    decimate(values, result, 1);
    for (int64_t i = 0; i < size_; ++i) result[i] = conjugate(result[i]) * chirp[i];
    scale /= static_cast<double>(length_);
  }
  for (int64_t i = 0; i < size_; ++i) result[i] = {result[i].real * scale, result[i].imaginary * scale};
  return result;
}

}  // namespace ovtrim
