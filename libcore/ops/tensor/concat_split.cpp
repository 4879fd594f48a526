#include "libcore/ops/op.h"
#include "libcore/ops/operands.h"
#include "libcore/ops/strided.h"
#include "libcore/ops/tensor/attributes.h"

namespace ovtrim {
namespace {

enum class Direction { join, split };

// The parts lie one after another along `axis` of the whole.
void copy_parts(const KernelContext& context, const Tensor& whole, std::span<Tensor* const> parts, int axis,
                Direction direction) {
  const StridedView all = whole;
  int64_t start = 0;
  for (const Tensor* part : parts) {
    const StridedView place = all.sliced(axis, start, part->shape[axis]);
    direction == Direction::join ? copy_view(context, place, *part) : copy_view(context, *part, place);
    start += part->shape[axis];
  }
}

struct Concat : Op {
  using Attributes = ConcatAttributes;

  static void bind(Attributes& attributes, AttributeVisitor& visit) { visit("axis", attributes.axis); }

  static void infer(const Attributes& attributes, ShapeContext& context) {
    PartialShape shape = PartialShape::unknown_rank();
    Dim length = 0;
    for (int i = 0; i < std::max(context.input_count(), 1); ++i) {
      check_same_type(context, 0, i);
      if (!context.has_rank(i)) {
        length = length + Dim::dynamic();
        continue;
      }
      PartialShape part = context.shape(i);
      Dim& along = part[normalize_axis(attributes.axis, part.size())];
      length = length + along;
      along = Dim::dynamic();
      shape = merge(shape, part);
    }
    if (!shape.has_rank()) return;
    shape[normalize_axis(attributes.axis, shape.size())] = length;
    context.set_shape(0, shape);
  }

  static void run(const Attributes& attributes, const KernelContext& context) {
    const Tensor& output = context.output(0);
    copy_parts(context, output, context.inputs, normalize_axis(attributes.axis, output.rank()), Direction::join);
  }
};

void split(const KernelContext& context) {
  const Tensor& input = context.input(0);
  copy_parts(context, input, context.outputs, axis_of(context.input(1), input.rank()), Direction::split);
}

// Gives each output the input's shape, with `length(output, dimension)` along the axis.
void infer_parts(ShapeContext& context, int64_t count, FunctionRef<Dim(int, Dim)> length) {
  const PartialShape& input = context.shape(0);
  for (int i = 0; i < count; ++i) {
    PartialShape shape = input;
    if (const Tensor* axis = context.value(1)) {
      Dim& along = shape[axis_of(*axis, shape.size())];
      along = length(i, along);
    } else {
      for (Dim& dim : shape) dim.min = 0;
    }
    context.set_shape(i, shape);
  }
}

struct Split : Op {
  using Attributes = SplitAttributes;
  static constexpr OpTraits kTraits{.shape_inputs = bit_set(1)};

  static void bind(Attributes& attributes, AttributeVisitor& visit) { visit("num_splits", attributes.num_splits); }

  static void infer(const Attributes& attributes, ShapeContext& context) {
    const int64_t count = attributes.num_splits;
    OVTRIM_CHECK(count > 0, "num_splits must be positive");
    context.set_output_count(count);
    infer_parts(context, count, [count](int /*output*/, Dim whole) { return divide_evenly(whole, count); });
  }

  static void run(const Attributes& /*attributes*/, const KernelContext& context) { split(context); }
};

// One length may be -1, for whatever the others leave.
struct VariadicSplit : Op {
  static constexpr OpTraits kTraits{.shape_inputs = bit_set(1, 2)};

  static void infer(const Attributes& /*attributes*/, ShapeContext& context) {
    OVTRIM_CHECK(context.has_rank(2) && context.shape(2).is_static(), "the number of lengths must be static");
    const std::vector<Dim> lengths = context.bounds(2);
    context.set_output_count(std::ssize(lengths));
    Dim named = 0;
    bool has_rest = false;
    for (const Dim length : lengths) {
      OVTRIM_CHECK(length.max >= -1 && !(has_rest && length == -1), "the lengths may hold sizes, and -1 once");
      has_rest |= length == -1;
      if (length != -1) named = named + (length.min < 0 ? Dim::dynamic() : length);
    }
    infer_parts(context, std::ssize(lengths), [&](int output, Dim whole) {
      OVTRIM_CHECK(has_rest ? named.min <= whole.max : named.overlaps(whole),
                   "the lengths add up to %s, but the dimension is %s", to_string(named).c_str(),
                   to_string(whole).c_str());
      const Dim length = lengths[output];
      return length == -1 ? whole - named : length.min < 0 ? Dim(0, whole.max) : length;
    });
  }

  static void run(const Attributes& /*attributes*/, const KernelContext& context) { split(context); }
};

}  // namespace

OVTRIM_DEFINE_OP(Concat, ANY, Concat);
OVTRIM_DEFINE_OP(Split, ANY, Split);
OVTRIM_DEFINE_OP(VariadicSplit, ANY, VariadicSplit);

}  // namespace ovtrim
