#include "libcore/ops/nn/softmax.h"

#include <cmath>

#include "libcore/ops/nn/attributes.h"
#include "libcore/ops/op.h"

namespace ovtrim {
namespace {

float largest_of(const float* source, int64_t count, int64_t stride) {
  float largest = -INFINITY;
  for (int64_t i = 0; i < count; ++i) largest = std::max(largest, source[i * stride]);
  return largest;
}

template <auto kNormalize>
struct Softmax : Op {
  using Attributes = SoftmaxAttributes;

  static void bind(Attributes& attributes, AttributeVisitor& visit) { visit("axis", attributes.axis); }

  static void infer(const Attributes& attributes, ShapeContext& context) {
    normalize_axis(attributes.axis, context.shape(0).size());
    context.set_shape(0, context.shape(0));
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    const Tensor& data = context.input(0);
    const int axis = normalize_axis(attributes.axis, data.rank());
    const int64_t count = data.shape[axis];
    const int64_t stride = element_count(data.shape, axis + 1);
    const T* source = data.as<T>();
    T* target = context.output(0).as<T>();
    context.parallel_ranges(data.size() / count, 16 * count, [&](int64_t begin, int64_t end) {
      for (int64_t line = begin; line < end; ++line) {
        const int64_t first = line / stride * stride * count + line % stride;
        kNormalize(source + first, target + first, count, stride);
      }
    });
  }
};

}  // namespace

void softmax(const float* source, float* target, int64_t count, int64_t stride) {
  const float largest = largest_of(source, count, stride);
  double sum = 0;
  for (int64_t i = 0; i < count; ++i) sum += target[i * stride] = std::exp(source[i * stride] - largest);
  const auto scale = static_cast<float>(1 / sum);
  for (int64_t i = 0; i < count; ++i) target[i * stride] *= scale;
}

void log_softmax(const float* source, float* target, int64_t count, int64_t stride) {
  const float largest = largest_of(source, count, stride);
  double sum = 0;
  for (int64_t i = 0; i < count; ++i) sum += std::exp(source[i * stride] - largest);
  const float log_sum = std::log(static_cast<float>(sum));
  for (int64_t i = 0; i < count; ++i) target[i * stride] = source[i * stride] - largest - log_sum;
}

OVTRIM_DEFINE_OP(Softmax, REAL, Softmax<softmax>);
OVTRIM_DEFINE_OP(LogSoftmax, REAL, Softmax<log_softmax>);

}  // namespace ovtrim
