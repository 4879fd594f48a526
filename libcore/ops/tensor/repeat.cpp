// Ops that repeat their input.
#include "libcore/ops/op.h"
#include "libcore/ops/operands.h"
#include "libcore/ops/strided.h"
#include "libcore/ops/tensor/attributes.h"

namespace ovtrim {
namespace {

struct Broadcast : Op {
  using Attributes = BroadcastAttributes;
  static constexpr OpTraits kTraits{.shape_inputs = bit_set(1, 2)};

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    visit("mode", attributes.mode, {"numpy", "explicit", "pdpd", "bidirectional", "none"});
    if (attributes.mode > BroadcastMode::bidirectional) attributes.mode = BroadcastMode::explicit_axes;
    if (attributes.mode != BroadcastMode::pdpd) return;
    int64_t axis = attributes.axis;  // NOLINT(bugprone-signed-char-misuse)
    visit(visit.version() >= 3 ? "mode.mode.axis" : "mode.auto_broadcast_axis", axis);
    OVTRIM_CHECK(axis >= -1 && axis <= kMaxRank, "the broadcast axis %ld is out of range", axis);
    attributes.axis = static_cast<int8_t>(axis);
  }

  // The input's shape with axes of size 1 added, so that NumPy's rule applies.
  static PartialShape aligned(const Attributes& attributes, const PartialShape& input, int rank,
                              const Tensor* mapping) {
    const bool is_mapped = attributes.mode == BroadcastMode::explicit_axes;
    if (input.empty() || (!is_mapped && (attributes.mode != BroadcastMode::pdpd || attributes.axis < 0))) return input;
    OVTRIM_CHECK(!is_mapped || mapping->size() == input.size(), "the mapping needs an item for each axis of the data");
    PartialShape shape(rank, 1);
    int64_t previous = -1;
    for (int axis = 0; axis < input.size(); ++axis) {
      const int64_t place = is_mapped ? mapping->integer(axis) : attributes.axis + axis;
      OVTRIM_CHECK(place > previous && place < rank, "axis %d of the data cannot become axis %ld", axis, place);
      shape[previous = place] = input[axis];
    }
    return shape;
  }

  static void infer(const Attributes& attributes, ShapeContext& context) {
    const PartialShape target = sizes_of(context, 1);
    if (attributes.mode == BroadcastMode::bidirectional) {
      return context.set_shape(0, broadcast(context.shape(0), target));
    }
    context.set_shape(0, target);
    const bool is_mapped = attributes.mode == BroadcastMode::explicit_axes;
    if (is_mapped && !context.value(2)) return;
    const Tensor* mapping = is_mapped ? context.value(2) : nullptr;
    context.set_shape(0, broadcast_one_way(aligned(attributes, context.shape(0), target.size(), mapping), target));
  }

  static void run(const Attributes& attributes, const KernelContext& context) {
    const Tensor& input = context.input(0);
    const Tensor& output = context.output(0);
    const Tensor* mapping = attributes.mode == BroadcastMode::explicit_axes ? &context.input(2) : nullptr;
    copy_view(context, output, {input, aligned(attributes, input.shape, output.rank(), mapping).to_shape()});
  }
};

struct Tile : Op {
  static constexpr OpTraits kTraits{.shape_inputs = bit_set(1)};

  // The shorter of the shape and the repeats gets ones in front. Negative repeats count as 0.
  static void infer(const Attributes& /*attributes*/, ShapeContext& context) {
    PartialShape shape = context.shape(0);
    const PartialShape repeats = list_of(context, 1);
    while (shape.size() < repeats.size()) shape.insert(0, 1);
    Dim* dim = shape.end() - repeats.size();
    for (const Dim repeat : repeats) {
      *dim = *dim * Dim(std::max<int64_t>(repeat.min, 0), std::max<int64_t>(repeat.max, 0));
      ++dim;
    }
    context.set_shape(0, shape);
  }

  // A broadcast, once each output axis is seen as its repeats and then its input size.
  static void run(const Attributes& /*attributes*/, const KernelContext& context) {
    const Tensor& input = context.input(0);
    const Tensor& output = context.output(0);
    Shape source;
    Shape target;
    for (int axis = 0; axis < output.rank(); ++axis) {
      const int own_axis = axis - (output.rank() - input.rank());
      const int64_t size = own_axis < 0 ? 1 : input.shape[own_axis];
      if (output.shape[axis] > size) {
        source.push_back(1);
        target.push_back(output.shape[axis] / size);
      }
      if (size > 1) {
        source.push_back(size);
        target.push_back(size);
      }
    }
    copy_view(context, {output, target}, {input, source});
  }
};

}  // namespace

OVTRIM_DEFINE_OP(Broadcast, ANY, Broadcast);
OVTRIM_DEFINE_OP(Tile, ANY, Tile);

}  // namespace ovtrim
