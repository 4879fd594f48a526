#include "libcore/ops/op.h"
#include "libcore/ops/operands.h"
#include "libcore/ops/strided.h"
#include "libcore/ops/tensor/attributes.h"

namespace ovtrim {
namespace {

// Along each axis the output is a border, the input and a border. A border is a filling, or the input again: its edge
// repeated, or walked backwards.
struct Padding {
  const KernelContext& context;
  PadMode mode;
  Shape before;
  StridedView filling;

  void write(const StridedView& target, const StridedView& source, int axis) const {
    if (axis == target.shape.size()) return copy_view(context, target, source);
    const int64_t size = source.shape[axis];
    // In the input's coordinates. Negative pads crop, which may leave only a part of a border.
    const int64_t first = -before[axis];
    const int64_t end = first + target.shape[axis];
    const int64_t cuts[] = {first, std::clamp<int64_t>(0, first, end), std::clamp(size, first, end), end};
    for (int part = 0; part < 3; ++part) {
      const int64_t start = cuts[part];
      const int64_t count = cuts[part + 1] - start;
      if (count == 0) continue;
      const StridedView place = target.sliced(axis, start - first, count);
      if (part == 1) {
        write(place, source.sliced(axis, start, count), axis + 1);
      } else if (mode == PadMode::constant) {
        copy_view(context, place, filling);
      } else {
        const int64_t edge = part == 0 ? 0 : size - 1;
        const int64_t mirrored = 2 * edge - start + (mode == PadMode::symmetric ? part - 1 : 0);
        const bool repeats = mode == PadMode::edge;
        write(place, source.sliced(axis, repeats ? edge : mirrored, count, repeats ? 0 : -1), axis + 1);
      }
    }
  }
};

struct Pad : Op {
  using Attributes = PadAttributes;
  static constexpr OpTraits kTraits{.shape_inputs = bit_set(1, 2)};
  static constexpr int64_t kLargestPad = int64_t{1} << 48;

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    visit("pad_mode", attributes.mode, {"constant", "edge", "reflect", "symmetric"});
  }

  static int64_t widest_border(PadMode mode, int64_t size) {
    if (mode == PadMode::constant || (mode == PadMode::edge && size > 0)) return kLargestPad;
    return mode == PadMode::reflect && size > 0 ? size - 1 : size;
  }

  static void infer(const Attributes& attributes, ShapeContext& context) {
    if (attributes.mode == PadMode::constant && context.input_count() > 3) {
      check_same_type(context, 0, 3);
      check_one_element(context, 3);
    }
    const PartialShape& input = context.shape(0);
    context.set_shape(0, PartialShape::dynamic(input.size()));
    PartialShape shape = input;
    for (int side = 1; side <= 2; ++side) {
      const PartialShape pads = list_of(context, side);
      OVTRIM_CHECK(pads.size() == input.size(), "it has %d pads for %d axes", pads.size(), input.size());
      for (int axis = 0; axis < pads.size(); ++axis) {
        OVTRIM_CHECK(pads[axis].overlaps({-kLargestPad, widest_border(attributes.mode, input[axis].max)}),
                     "a pad of %ld does not fit a dimension of %ld in this mode", pads[axis].min, input[axis].max);
        shape[axis] = shape[axis] + pads[axis];
      }
    }
    context.set_shape(0, shape);
  }

  static void run(const Attributes& attributes, const KernelContext& context) {
    const Tensor& input = context.input(0);
    int64_t zero = 0;
    const Tensor filling{input.type, {}, context.input_count() > 3 ? context.input(3).data : &zero};
    Padding{context, attributes.mode, list_of(context.input(1)), filling}.write(context.output(0), input, 0);
  }
};

}  // namespace

OVTRIM_DEFINE_OP(Pad, ANY, Pad);

}  // namespace ovtrim
