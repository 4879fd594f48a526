// DFT, IDFT, RDFT and IRDFT. A complex tensor has a last axis of 2, which the axes do not count.
#include "libcore/ops/nn/common.h"
#include "libcore/ops/op.h"
#include "libcore/ops/sequence/fft.h"

namespace ovtrim {
namespace {

enum Input : uint8_t { kData, kAxes, kSizes };

// Of a real signal, only the first half of the spectrum is stored, along the last of the listed axes.
struct Transform {
  bool inverse;
  bool real_signal;

  bool real_input() const { return real_signal && !inverse; }
  bool real_output() const { return real_signal && inverse; }
  // `wanted` is from the sizes input, where -1 asks for the default.
  Dim signal_size(Dim input, int64_t wanted, bool is_last) const {
    if (wanted != -1) return wanted;
    return real_output() && is_last ? (input - 1) * 2 : input;
  }
  Dim stored_size(Dim signal, bool is_last) const {
    return real_input() && is_last ? floor_div(signal, 2) + 1 : signal;
  }
};

void infer_transform(Transform transform, ShapeContext& context) {
  PartialShape shape = context.shape(kData, transform.real_input() ? 1 : 2, kMaxRank);
  if (!transform.real_input()) {
    merge(shape.back(), 2);
    shape.pop_back();
  }
  const PartialShape list = expect_shape(context, kAxes, {Dim(1, shape.size())});
  const bool has_sizes = context.input_count() > kSizes;
  if (has_sizes) expect_shape(context, kSizes, list);
  const Tensor* axes = context.value(kAxes);
  if (!axes) shape = PartialShape::dynamic(shape.size());
  uint32_t seen = 0;
  for (int64_t i = 0; axes && i < axes->size(); ++i) {
    const int axis = normalize_axis(axes->integer(i), shape.size());
    OVTRIM_CHECK(!(seen & bit_set(axis)), "axis %d is listed twice", axis);
    seen |= bit_set(axis);
    const bool is_last = i == axes->size() - 1;
    Dim size = Dim::dynamic();
    if (!has_sizes || context.value(kSizes)) {
      size = transform.signal_size(shape[axis], has_sizes ? context.value(kSizes)->integer(i) : -1, is_last);
    }
    shape[axis] = transform.stored_size(size, is_last);
  }
  if (!transform.real_output()) shape.push_back(2);
  context.set_shape(0, shape);
}

// The transform along one axis.
struct Pass {
  int axis;
  int64_t size;
  int64_t stored;
  bool real_source;
  bool real_target;

  void run(const KernelContext& context, const Fft& fft, const Shape& shape, const float* source, float* target) const {
    const int64_t inner = element_count(shape, axis + 1);
    context.threads.parallel_for(element_count(shape, 0, axis) * inner, [&](int64_t line, int thread) {
      Complex* input = fft.clear_input(thread);
      for (int64_t i = 0; i < std::min(shape[axis], size); ++i) {
        const int64_t at = (line / inner * shape[axis] + i) * inner + line % inner;
        input[i] = real_source ? Complex{source[at], 0} : Complex{source[2 * at], source[2 * at + 1]};
      }
      if (real_target) fft.mirror_input(thread);
      const Complex* result = fft.transform(thread);
      for (int64_t i = 0; i < stored; ++i) {
        const int64_t at = (line / inner * stored + i) * inner + line % inner;
        target[real_target ? at : 2 * at] = static_cast<float>(result[i].real);
        if (!real_target) target[2 * at + 1] = static_cast<float>(result[i].imaginary);
      }
    });
  }
};

void run_transform(Transform transform, const KernelContext& context) {
  Shape shape = context.input(kData).shape;
  if (!transform.real_input()) shape.pop_back();
  const int64_t count = context.input(kAxes).size();
  InlineVector<Pass, kMaxRank> passes;
  Shape reached = shape;
  int64_t buffer_size = 0;
  int64_t fft_memory = 0;
  for (int64_t step = 0; step < count; ++step) {
    // The halved axis is the one next to the real signal.
    const int64_t i = transform.inverse ? step : count - 1 - step;
    const bool is_last = i == count - 1;
    const int axis = normalize_axis(context.input(kAxes).integer(i), shape.size());
    const int64_t wanted = context.input_count() > kSizes ? context.input(kSizes).integer(i) : -1;
    const int64_t size = transform.signal_size(shape[axis], wanted, is_last).min;
    reached[axis] = transform.stored_size(size, is_last).min;
    passes.push_back(
        {axis, size, reached[axis], is_last && transform.real_input(), is_last && transform.real_output()});
    if (step < count - 1) buffer_size = std::max(buffer_size, element_count(reached));
    fft_memory = std::max(fft_memory, Fft::memory_size(size, context.threads));
  }
  // A Complex has room for a pair of floats in each of the two buffers.
  auto* memory = context.scratch<Complex>(fft_memory + buffer_size);
  auto* buffers = reinterpret_cast<float*>(memory + fft_memory);
  const float* source = context.input(kData).as<float>();
  for (int64_t step = 0; step < count; ++step) {
    const Pass& pass = passes[step];
    float* target = step == count - 1 ? context.output(0).as<float>() : buffers + step % 2 * 2 * buffer_size;
    pass.run(context, Fft(pass.size, transform.inverse, memory), shape, source, target);
    shape[pass.axis] = pass.stored;
    source = target;
  }
}

template <Transform kTransform>
struct Dft : Op {
  static constexpr OpTraits kTraits{.shape_inputs = bit_set(kAxes, kSizes)};

  static void infer(const Attributes& /*attributes*/, ShapeContext& context) { infer_transform(kTransform, context); }

  template <class T>
  static void run(const Attributes& /*attributes*/, const KernelContext& context) {
    run_transform(kTransform, context);
  }
};

}  // namespace

OVTRIM_DEFINE_OP(DFT, REAL, Dft<Transform{.inverse = false, .real_signal = false}>);
OVTRIM_DEFINE_OP(IDFT, REAL, Dft<Transform{.inverse = true, .real_signal = false}>);
OVTRIM_DEFINE_OP(RDFT, REAL, Dft<Transform{.inverse = false, .real_signal = true}>);
OVTRIM_DEFINE_OP(IRDFT, REAL, Dft<Transform{.inverse = true, .real_signal = true}>);

}  // namespace ovtrim
