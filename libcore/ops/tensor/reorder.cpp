// Ops that move elements within their axes.
#include "libcore/ops/op.h"
#include "libcore/ops/operands.h"
#include "libcore/ops/strided.h"

namespace ovtrim {
namespace {

struct Reverse : Op {
  enum class Mode : uint8_t { index, mask };
  struct Attributes {
    Mode mode = Mode::index;
  };

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    visit("mode", attributes.mode, {"index", "mask"});
  }

  static void infer(const Attributes& attributes, ShapeContext& context) {
    context.set_shape(0, context.shape(0));
    if (attributes.mode == Mode::mask) merge(context.shape(1), {context.shape(0).size()});
  }

  static void run(const Attributes& attributes, const KernelContext& context) {
    StridedView source = context.input(0);
    const Tensor& axes = context.input(1);
    const int rank = source.shape.size();
    for (int axis = 0; axis < rank; ++axis) {
      const bool reverses =
          attributes.mode == Mode::mask ? axes.integer(axis) : has_axis(axis_set_of(axes, rank), axis);
      if (reverses) source = source.sliced(axis, source.shape[axis] - 1, source.shape[axis], -1);
    }
    copy_view(context, context.output(0), source);
  }
};

struct ReverseSequence : Op {
  struct Attributes {
    int64_t batch_axis = 0;
    int64_t seq_axis = 1;
  };

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    visit("batch_axis", attributes.batch_axis);
    visit("seq_axis", attributes.seq_axis);
  }

  static void infer(const Attributes& attributes, ShapeContext& context) {
    const PartialShape& data = context.shape(0);
    context.set_shape(0, data);
    const int batch_axis = normalize_axis(attributes.batch_axis, data.size());
    OVTRIM_CHECK(batch_axis != normalize_axis(attributes.seq_axis, data.size()), "batch_axis and seq_axis must differ");
    merge(context.shape(1), {data[batch_axis]});
  }

  static void run(const Attributes& attributes, const KernelContext& context) {
    const Tensor& data = context.input(0);
    const int batch_axis = normalize_axis(attributes.batch_axis, data.rank());
    const int axis = normalize_axis(attributes.seq_axis, data.rank());
    const int64_t size = data.shape[axis];
    for (int64_t item = 0; item < data.shape[batch_axis]; ++item) {
      const int64_t length = context.input(1).integer(item);
      OVTRIM_CHECK(length >= 0 && length <= size, "a sequence of %ld does not fit a dimension of %ld", length, size);
      const StridedView source = StridedView(data).sliced(batch_axis, item, 1);
      const StridedView target = StridedView(context.output(0)).sliced(batch_axis, item, 1);
      copy_view(context, target.sliced(axis, 0, length), source.sliced(axis, length - 1, length, -1));
      copy_view(context, target.sliced(axis, length, size - length), source.sliced(axis, length, size - length));
    }
  }
};

struct Roll : Op {
  static void infer(const Attributes& /*attributes*/, ShapeContext& context) {
    context.set_shape(0, context.shape(0));
    const Dim shifts = element_count(context.shape(1));
    if (!shifts.contains(1)) merge(shifts, element_count(context.shape(2)));
  }

  // A shift cuts its axis in two parts, which trade places.
  static void roll(const KernelContext& context, const StridedView& target, const StridedView& source,
                   const Shape& shifts, int axis) {
    if (axis == shifts.size()) return copy_view(context, target, source);
    const int64_t shift = shifts[axis];
    const int64_t rest = source.shape[axis] - shift;
    roll(context, target.sliced(axis, shift, rest), source.sliced(axis, 0, rest), shifts, axis + 1);
    if (shift > 0) roll(context, target.sliced(axis, 0, shift), source.sliced(axis, rest, shift), shifts, axis + 1);
  }

  static void run(const Attributes& /*attributes*/, const KernelContext& context) {
    const Tensor& data = context.input(0);
    const Tensor& amounts = context.input(1);
    const Tensor& axes = context.input(2);
    Shape shifts(data.rank(), 0);
    for (int64_t i = 0; i < axes.size(); ++i) {
      const int axis = normalize_axis(axes.integer(i), data.rank());
      const int64_t size = data.shape[axis];
      shifts[axis] = (shifts[axis] + amounts.integer(amounts.size() == 1 ? 0 : i) % size + size) % size;
    }
    roll(context, context.output(0), data, shifts, 0);
  }
};

struct ShuffleChannels : Op {
  struct Attributes {
    int64_t axis = 1;
    int64_t group = 1;
  };

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    visit("axis", attributes.axis);
    visit("group", attributes.group);
  }

  static void infer(const Attributes& attributes, ShapeContext& context) {
    const PartialShape& data = context.shape(0);
    divide_evenly(data[normalize_axis(attributes.axis, data.size())], attributes.group);
    context.set_shape(0, data);
  }

  static void run(const Attributes& attributes, const KernelContext& context) {
    const Tensor& data = context.input(0);
    const auto [outer, channels, inner] = AroundAxis(data.shape, normalize_axis(attributes.axis, data.rank()));
    const StridedView groups(data, {outer, attributes.group, channels / attributes.group, inner});
    const StridedView source = groups.permuted({0, 2, 1, 3});
    copy_view(context, {context.output(0), source.shape}, source);
  }
};

}  // namespace

OVTRIM_DEFINE_OP(Reverse, ANY, Reverse);
OVTRIM_DEFINE_OP(ReverseSequence, ANY, ReverseSequence);
OVTRIM_DEFINE_OP(Roll, ANY, Roll);
OVTRIM_DEFINE_OP(ShuffleChannels, ANY, ShuffleChannels);

}  // namespace ovtrim
