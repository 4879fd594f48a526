#include "libcore/ops/nn/attributes.h"
#include "libcore/ops/tensor/attributes.h"
#include "libcore/passes/passes.h"
#include "libcore/passes/rewriting/building.h"
#include "libcore/passes/rewriting/matching.h"
#include "libcore/passes/rewriting/named_attributes.h"

namespace ovtrim::passes {
namespace {

// Adds a Pad's amounts to a window's own, unless it crops, or pads the batch or the channels.
bool absorb(const Value& amounts, int rank, Shape& window_pads) {
  const auto pads = integers_of(amounts);
  if (!pads || std::ssize(*pads) != rank || (*pads)[0] != 0 || (*pads)[1] != 0 || std::ranges::min(*pads) < 0)
    return false;
  window_pads.resize(rank - 2);
  for (int axis = 0; axis < rank - 2; ++axis) {
    // A negative pad of the window's would crop the zeros.
    if (window_pads[axis] < 0) return false;
    window_pads[axis] += (*pads)[axis + 2];
  }
  return true;
}

bool absorb(const Node& pad, WindowAttributes& window) {
  if (window.auto_pad == AutoPad::valid) window.pads_begin = window.pads_end = {};
  if (window.auto_pad == AutoPad::same_upper || window.auto_pad == AutoPad::same_lower) return false;
  window.auto_pad = AutoPad::explicit_pads;
  const int rank = rank_of(pad.output());
  return rank >= 3 && absorb(pad.input(1), rank, window.pads_begin) && absorb(pad.input(2), rank, window.pads_end);
}

// The zeros must count in the average, and a pool may not have a window that lies in its padding alone.
bool absorb(const Node& pad, PoolAttributes& pool) {
  WindowAttributes& window = pool.window;
  const auto is_positive = [](int64_t size) { return size > 0; };
  const bool has_pads = window.auto_pad != AutoPad::valid && (std::ranges::any_of(window.pads_begin, is_positive) ||
                                                              std::ranges::any_of(window.pads_end, is_positive));
  if ((pool.exclude_pad && has_pads) || window.rounding != WindowRounding::floor || !absorb(pad, window)) return false;
  pool.exclude_pad = false;
  for (int axis = 0; axis < pool.kernel.size(); ++axis) {
    if (std::max(window.pads_begin[axis], window.pads_end[axis]) >= pool.kernel[axis]) return false;
  }
  return true;
}

// A Reshape into parts, a Transpose of those and another Reshape, with static shapes.
struct Shuffle {
  Value* source;
  Shape input, parts, order;
};

std::optional<Shuffle> shuffle_ending_in(const Node& reshape) {
  const Node* transpose = only_for_us(reshape.input(0), "Transpose");
  const Node* split = transpose ? only_for_us(transpose->input(0), "Reshape") : nullptr;
  const auto order = split ? order_of(*transpose) : std::nullopt;
  if (!order || !split->input(0).shape.is_static() || !split->output().shape.is_static()) return {};
  const Shape input = split->input(0).shape.to_shape();
  if (element_count(input) == 0) return {};
  return Shuffle{&split->input(0), input, split->output().shape.to_shape(), *order};
}

}  // namespace

// MaxPool is no anchor: its own padding never wins, and explicit zeros do.
Value* fuse_pad(Rewriter& rewriter, Node& node) {
  const Node* pad = produced_by(node.input(0), "Pad");
  if (!pad || pad->attributes<PadAttributes>().mode != PadMode::constant) return nullptr;
  if (pad->input_count() > 3 && uniform_value(pad->input(3)) != 0.0) return nullptr;
  std::vector<Value*> inputs = node.inputs();
  inputs[0] = &pad->input(0);
  const auto fuse = [&](auto attributes) {
    return absorb(*pad, attributes) ? &rewriter.add({node.type(), node.version()}, inputs, attributes) : nullptr;
  };
  return node.is("AvgPool") ? fuse(node.attributes<PoolAttributes>()) : fuse(node.attributes<ConvolutionAttributes>());
}

Value* fuse_depth_to_space(Rewriter& rewriter, Node& node) {
  const auto shuffle = shuffle_ending_in(node);
  if (!shuffle) return nullptr;
  const auto& [source, input, parts, order] = *shuffle;
  const bool is_depth_first = order == Shape{0, 1, 4, 2, 5, 3};
  if (input.size() != 4 || (!is_depth_first && order != Shape{0, 3, 4, 1, 5, 2})) return nullptr;
  const int64_t block = parts[2];
  const int64_t channels = parts[is_depth_first ? 1 : 3];
  if (block < 2 || parts[is_depth_first ? 3 : 1] != block || parts[0] != input[0] || parts[4] != input[2] ||
      parts[5] != input[3] ||
      node.output().shape != PartialShape{input[0], channels, input[2] * block, input[3] * block}) {
    return nullptr;
  }
  Node& fused = rewriter.create("DepthToSpace", {source});
  set_attribute(fused, "block_size", block);
  set_attribute(fused, "mode", is_depth_first ? "depth_first" : "blocks_first");
  return &rewriter.adopt(fused);
}

Value* fuse_channel_shuffle(Rewriter& rewriter, Node& node) {
  auto shuffle = shuffle_ending_in(node);
  if (!shuffle) return nullptr;
  auto& [source, input, parts, order] = *shuffle;
  if (input.size() < 2 || parts.size() < 3 || order[1] != 2 || order[2] != 1) return nullptr;
  std::swap(order[1], order[2]);
  if (!is_identity(order) || parts[0] != input[0] || parts[1] * parts[2] != input[1] ||
      node.output().shape != source->shape) {
    return nullptr;
  }
  Node& fused = rewriter.create("ShuffleChannels", {source});
  set_attribute(fused, "axis", 1);
  set_attribute(fused, "group", parts[1]);
  return &rewriter.adopt(fused);
}

}  // namespace ovtrim::passes
