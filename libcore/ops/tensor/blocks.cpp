// Ops that trade blocks of space for channels or for batch items, and back.
#include "libcore/ops/op.h"
#include "libcore/ops/operands.h"
#include "libcore/ops/strided.h"
#include "libcore/ops/tensor/attributes.h"

namespace ovtrim {
namespace {

enum class Towards { space, stack };

void copy_between(const KernelContext& context, const StridedView& space, const StridedView& stack, Towards towards) {
  towards == Towards::space ? copy_view(context, space, stack) : copy_view(context, stack, space);
}

void infer_depth(const DepthAttributes& attributes, ShapeContext& context, Towards towards) {
  const int64_t block = attributes.block_size;
  PartialShape shape = context.shape(0, 3, 1 + kMaxRank / 2);
  for (int axis = 2; axis < shape.size(); ++axis) {
    Dim& shrinks = shape[towards == Towards::space ? 1 : axis];
    Dim& grows = shape[towards == Towards::space ? axis : 1];
    shrinks = divide_evenly(shrinks, block);
    grows = grows * block;
  }
  context.set_shape(0, shape);
}

void move_depth(const DepthAttributes& attributes, const KernelContext& context, Towards towards) {
  const Tensor& wide = towards == Towards::space ? context.output(0) : context.input(0);
  const Tensor& deep = towards == Towards::space ? context.input(0) : context.output(0);
  const int spatial = wide.rank() - 2;
  const bool blocks_first = attributes.mode == DepthAttributes::Mode::blocks_first;
  // `deep` is [batch, block..., channel, position...], or has the channel before the blocks.
  const int channel_axis = blocks_first ? 1 + spatial : 1;
  Shape shape(2 + spatial, attributes.block_size);
  shape[0] = wide.shape[0];
  shape[channel_axis] = wide.shape[1];
  Shape order{0, channel_axis};
  for (int i = 0; i < spatial; ++i) {
    order.push_back(shape.size());
    order.push_back(i + (blocks_first ? 1 : 2));
    shape.push_back(deep.shape[2 + i]);
  }
  const StridedView stack = StridedView(deep, shape).permuted(order);
  copy_between(context, {wide, stack.shape}, stack, towards);
}

template <Towards Direction>
struct DepthOp : Op {
  using Attributes = DepthAttributes;

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    visit("block_size", attributes.block_size);
    visit("mode", attributes.mode, {"blocks_first", "depth_first"});
  }

  static void infer(const Attributes& attributes, ShapeContext& context) {
    infer_depth(attributes, context, Direction);
  }

  static void run(const Attributes& attributes, const KernelContext& context) {
    move_depth(attributes, context, Direction);
  }
};

// Inputs 1 to 3 are the block's shape, and the pads or crops before and after.
void infer_batch(ShapeContext& context, Towards towards) {
  PartialShape shape = context.shape(0, 2, kMaxRank);
  context.set_shape(0, PartialShape::dynamic(shape.size()));
  if (!context.value(1)) return;
  const Shape blocks = list_of(*context.value(1));
  const PartialShape before = sizes_of(context, 2);
  const PartialShape after = sizes_of(context, 3);
  OVTRIM_CHECK(blocks.size() == shape.size() && before.size() == shape.size() && after.size() == shape.size(),
               "inputs 1 to 3 need an item for each of the %d axes", shape.size());
  for (int axis = 1; axis < shape.size(); ++axis) {
    const Dim borders = before[axis] + after[axis];
    if (towards == Towards::space) {
      shape[0] = divide_evenly(shape[0], blocks[axis]);
      shape[axis] = shape[axis] * blocks[axis] - borders;
    } else {
      shape[axis] = divide_evenly(shape[axis] + borders, blocks[axis]);
      shape[0] = shape[0] * blocks[axis];
    }
  }
  context.set_shape(0, shape);
}

// Each position within a block has a run of batch items, which holds that position of every block.
void move_batch(const KernelContext& context, Towards towards) {
  const Tensor& wide = towards == Towards::space ? context.output(0) : context.input(0);
  const Tensor& stacked = towards == Towards::space ? context.input(0) : context.output(0);
  const Shape blocks = list_of(context.input(1));
  const Shape before = list_of(context.input(2));
  if (towards == Towards::stack) fill_with_zeros(stacked);
  const int64_t batch = wide.shape[0];
  for (int64_t position = 0; position * batch < stacked.shape[0]; ++position) {
    StridedView space = wide;
    StridedView stack = StridedView(stacked).sliced(0, position * batch, batch);
    int64_t rest = position;
    for (int axis = wide.rank() - 1; axis > 0; rest /= blocks[axis--]) {
      const int64_t block = blocks[axis];
      // Block i has this position at i * block + offset, which may lie in a border.
      const int64_t offset = rest % block - before[axis];
      const int64_t first = ceil_div(Dim(-offset), block).min;
      const int64_t count = ceil_div(Dim(wide.shape[axis] - offset), block).min - first;
      space = space.sliced(axis, first * block + offset, count, block);
      stack = stack.sliced(axis, first, count);
    }
    copy_between(context, space, stack, towards);
  }
}

template <Towards Direction>
struct BatchOp : Op {
  static constexpr OpTraits kTraits{.shape_inputs = bit_set(1, 2, 3)};

  static void infer(const Attributes& /*attributes*/, ShapeContext& context) { infer_batch(context, Direction); }
  static void run(const Attributes& /*attributes*/, const KernelContext& context) { move_batch(context, Direction); }
};

}  // namespace

OVTRIM_DEFINE_OP(BatchToSpace, ANY, BatchOp<Towards::space>);
OVTRIM_DEFINE_OP(DepthToSpace, ANY, DepthOp<Towards::space>);
OVTRIM_DEFINE_OP(SpaceToBatch, ANY, BatchOp<Towards::stack>);
OVTRIM_DEFINE_OP(SpaceToDepth, ANY, DepthOp<Towards::stack>);

}  // namespace ovtrim
