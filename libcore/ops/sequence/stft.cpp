// The short-time Fourier transform and its inverse. The batch axis is optional.
#include <cmath>

#include "libcore/ops/nn/common.h"
#include "libcore/ops/op.h"
#include "libcore/ops/sequence/fft.h"

namespace ovtrim {
namespace {

enum Input : uint8_t { kData, kWindow, kFrameSize, kFrameStep, kSignalLength };

Dim positive_input(const ShapeContext& context, int input, const char* name) {
  check_one_element(context, input);
  if (!context.value(input)) return {1, Dim::kInfinity};
  expect_positive(name, context.value(input)->integer());
  return context.value(input)->integer();
}

Dim checked_frame_size(const ShapeContext& context) {
  const Dim size = positive_input(context, kFrameSize, "frame_size");
  expect_shape(context, kWindow, {Dim(1, size.max)});
  return size;
}

struct Framing {
  explicit Framing(const KernelContext& context)
      : size(context.input(kFrameSize).integer()),
        step(context.input(kFrameStep).integer()),
        window(context.input(kWindow).as<float>(), context.input(kWindow).size()) {}

  int64_t size;
  int64_t step;
  std::span<const float> window;
  // A short window stands in the middle of the frame.
  int64_t margin = (size - std::ssize(window)) / 2;
  int64_t frequencies = size / 2 + 1;
};

struct Stft : Op {
  struct Attributes {
    bool transpose_frames = false;
  };
  static constexpr OpTraits kTraits{.shape_inputs = bit_set(kFrameSize, kFrameStep)};

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    visit("transpose_frames", attributes.transpose_frames);
  }

  static void infer(const Attributes& attributes, ShapeContext& context) {
    PartialShape shape = context.shape(kData, 1, 2);
    const Dim size = checked_frame_size(context);
    const Dim step = positive_input(context, kFrameStep, "frame_step");
    OVTRIM_CHECK(shape.back().max >= size.min, "the signal is shorter than a frame of %ld", size.min);
    shape.back() = step.is_static() ? floor_div(shape.back() - size, step.min) + 1 : Dim::dynamic();
    shape.insert(shape.size() - attributes.transpose_frames, floor_div(size, 2) + 1);
    shape.push_back(2);
    context.set_shape(0, shape);
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    const Framing framing(context);
    const Tensor& data = context.input(kData);
    const int64_t length = data.shape.back();
    const int64_t frames = (length - framing.size) / framing.step + 1;
    const Fft fft(framing.size, false, context.scratch<Complex>(Fft::memory_size(framing.size, context.threads)));
    context.threads.parallel_for(data.size() / length * frames, [&](int64_t index, int thread) {
      const int64_t item = index / frames;
      const int64_t frame = index % frames;
      const T* samples = data.as<T>() + item * length + frame * framing.step + framing.margin;
      Complex* input = fft.clear_input(thread) + framing.margin;
      for (const T weight : framing.window) (input++)->real = *samples++ * weight;
      const Complex* spectrum = fft.transform(thread);
      T* target = context.output(0).as<T>() + 2 * item * frames * framing.frequencies;
      for (int64_t i = 0; i < framing.frequencies; ++i) {
        T* pair = target + 2 * (attributes.transpose_frames ? i * frames + frame : frame * framing.frequencies + i);
        pair[0] = static_cast<T>(spectrum[i].real);
        pair[1] = static_cast<T>(spectrum[i].imaginary);
      }
    });
  }
};

// The data is [batch, frequencies, frames, 2].
struct Istft : Op {
  struct Attributes {
    bool center = false;
    bool normalized = false;
  };
  static constexpr OpTraits kTraits{.shape_inputs = bit_set(kFrameSize, kFrameStep, kSignalLength)};

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    visit("center", attributes.center);
    visit("normalized", attributes.normalized);
  }

  static void infer(const Attributes& attributes, ShapeContext& context) {
    const bool has_batch = context.shape(kData, 3, 4).size() == 4;
    const Dim size = checked_frame_size(context);
    const Dim step = positive_input(context, kFrameStep, "frame_step");
    PartialShape data{floor_div(size, 2) + 1, Dim(1, Dim::kInfinity), 2};
    if (has_batch) data.insert(0, Dim::dynamic());
    data = expect_shape(context, kData, data);
    Dim length = (data[has_batch + 1] - 1) * step + size;
    if (attributes.center) length = length - floor_div(size, 2) * 2;
    if (context.input_count() > kSignalLength) length = positive_input(context, kSignalLength, "signal_length");
    context.set_shape(0, has_batch ? PartialShape{data[0], length} : PartialShape{length});
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    const Framing framing(context);
    const Tensor& data = context.input(kData);
    const Tensor& output = context.output(0);
    const int64_t frames = data.shape[data.rank() - 2];
    const int64_t length = output.shape.back();
    const int64_t fft_memory = Fft::memory_size(framing.size, context.threads);
    auto* memory = context.scratch<Complex>(fft_memory + length / 4 + 1);
    const Fft fft(framing.size, true, memory);
    // Calls `visit` with each weight of a frame's window, and where that lies in the frame and in the signal.
    const auto for_each_weight = [&](int64_t frame, FunctionRef<void(T, int64_t, int64_t)> visit) {
      for (int64_t i = framing.margin; i < framing.margin + std::ssize(framing.window); ++i) {
        const int64_t time = frame * framing.step + i - (attributes.center ? framing.size / 2 : 0);
        if (time >= 0 && time < length) visit(framing.window[i - framing.margin], i, time);
      }
    };
    T* energy = reinterpret_cast<T*>(memory + fft_memory);
    std::fill_n(energy, length, T{});
    for (int64_t frame = 0; frame < frames; ++frame) {
      for_each_weight(frame, [&](T weight, int64_t, int64_t time) { energy[time] += weight * weight; });
    }
    const T gain = attributes.normalized ? std::sqrt(static_cast<T>(framing.size)) : 1;
    context.threads.parallel_for(output.size() / length, [&](int64_t item, int thread) {
      T* signal = output.as<T>() + item * length;
      std::fill_n(signal, length, T{});
      for (int64_t frame = 0; frame < frames; ++frame) {
        Complex* input = fft.clear_input(thread);
        const T* pair = data.as<T>() + 2 * (item * framing.frequencies * frames + frame);
        for (int64_t i = 0; i < framing.frequencies; ++i, pair += 2 * frames) input[i] = {pair[0], pair[1]};
        fft.mirror_input(thread);
        const Complex* samples = fft.transform(thread);
        for_each_weight(frame, [&](T weight, int64_t i, int64_t time) {
          signal[time] += weight * static_cast<T>(samples[i].real);
        });
      }
      for (int64_t time = 0; time < length; ++time)
        signal[time] = energy[time] != 0 ? signal[time] * gain / energy[time] : 0;
    });
  }
};

}  // namespace

OVTRIM_DEFINE_OP(STFT, REAL, Stft);
OVTRIM_DEFINE_OP(ISTFT, REAL, Istft);

}  // namespace ovtrim
