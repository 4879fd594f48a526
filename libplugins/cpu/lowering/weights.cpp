// Finds the stored form of weights. weight_packing.cpp lays it out.
#include "libplugins/cpu/lowering/weights.h"

#include <cmath>
#include <numeric>

#include "libcore/graph/evaluate.h"
#include "libcore/ops/math/attributes.h"
#include "libplugins/cpu/lowering/chain_builder.h"

namespace ovtrim::cpu {
namespace {

constexpr int kLongestChain = 12;

// The input that carries the weights through one link of their chain; null at its top.
const Value* previous_link(const Value& value) {
  const Node& node = *value.producer;
  if (node.traits().is_view || node.is_any_of({"Convert", "FakeQuantize"})) return &node.input(0);
  if (!node.is_any_of({"Multiply", "Subtract"})) return nullptr;
  if (node.attributes<BinaryAttributes>().auto_broadcast == AutoBroadcast::pdpd) return nullptr;
  if (node.input(0).shape == value.shape) return &node.input(0);
  return node.is("Multiply") && node.input(1).shape == value.shape ? &node.input(1) : nullptr;
}

// Strides of `values` along `sizes`, as broadcasting has them.
Shape broadcast_strides(Shape values, const Shape& sizes) {
  while (values.size() < sizes.size()) values.insert(0, 1);
  Shape strides = strides_of(values);
  for (int axis = 0; axis < sizes.size(); ++axis) strides[axis] *= values[axis] != 1;
  return strides;
}

}  // namespace

void MatrixMap::add_rows(int64_t first, int64_t count, int64_t step) {
  for (int64_t i = 0; i < count; ++i) rows.push_back(first + i * step);
}

void MatrixMap::add_columns(int64_t first, int64_t count, int64_t step) {
  for (int64_t i = 0; i < count; ++i) columns.push_back(first + i * step);
  columns.resize(round_up(std::ssize(columns), kPanelColumns), kGap);
}

float Weights::Factor::at(int64_t element) const {
  int64_t index = 0;
  for (int axis = sizes.size() - 1; axis >= 0 && values.size() > 1; element /= sizes[axis--]) {
    index += element % sizes[axis] * strides[axis];
  }
  return values[index];
}

int64_t Weights::Factor::group_rows(const MatrixMap& map) const {
  int64_t group = std::ssize(map.rows);
  if (values.size() == 1) return group;
  // The factor is the same over each aligned run of this many elements. If all columns start on one, the first speaks
  // for them all.
  int64_t run = 1;
  for (int axis = sizes.size() - 1; axis >= 0 && strides[axis] == 0; --axis) run *= sizes[axis];
  const bool is_aligned =
      run > 1 && std::ranges::all_of(map.columns, [&](int64_t at) { return at == MatrixMap::kGap || at % run == 0; });
  for (const int64_t start : std::span(map.columns).first(is_aligned ? 1 : map.columns.size())) {
    for (int64_t row = 1, previous = map.rows[0]; start != MatrixMap::kGap && row < std::ssize(map.rows); ++row) {
      const int64_t offset = map.rows[row];
      if (offset == MatrixMap::kGap) continue;
      if (is_aligned ? offset / run != previous / run : at(start + offset) != at(start + previous))
        group = std::gcd(group, row);
      previous = offset;
    }
  }
  return group;
}

int64_t Weights::group_rows(const MatrixMap& map) const {
  return std::gcd(zero_.group_rows(map), scale_.group_rows(map));
}

const Value& Weights::source_of(const Value& value) {
  const Value* link = &value;
  for (int i = 0; i < kLongestChain && previous_link(*link); ++i) link = previous_link(*link);
  return *link;
}

bool Weights::are_quantized(const Value& value) {
  const Value* link = &value;
  for (int i = 0; link && i < kLongestChain; ++i, link = previous_link(*link)) {
    if (link->producer->is("FakeQuantize") || bits_of(link->type) <= 8) return true;
  }
  return false;
}

Weights::Weights(const CpuLowering& lowering, const Value& value) {
  if (!trace(lowering, value)) *this = of(lowering.evaluated(value).floats());
}

Weights Weights::of(const std::vector<float>& values) {
  Weights weights;
  weights.codes_ = Constant::of(Shape{std::ssize(values)}, values);
  const Constant narrow = weights.codes_.converted(ElementType::f16);
  if (narrow.floats() == values) weights.codes_ = narrow;
  return weights;
}

bool Weights::trace(const CpuLowering& lowering, const Value& value) {
  const Node& node = *value.producer;
  if (value.constant()) {
    using enum ElementType;
    codes_ = *value.constant();
    for (const ElementType type : {f32, f16, bf16, i8, u8, i4, u4, nf4}) {
      if (codes_.type == type) return true;
    }
    return false;
  }
  const Value* previous = previous_link(value);
  if (!previous) return false;
  if (node.is("FakeQuantize")) return trace_fake_quantize(lowering, node);
  if (!(node.traits().is_view || is_real_tensor(value)) || !trace(lowering, *previous)) return false;
  if (!node.is_any_of({"Multiply", "Subtract"})) return true;

  // At most one zero point, and then one scale.
  Factor& factor = node.is("Multiply") ? scale_ : zero_;
  if (scale_.values != Columns{1} || (node.is("Subtract") && (zero_.values != Columns{0} || !has_codes())))
    return false;
  const Constant operand = lowering.evaluated(node.input(previous == &node.input(0) ? 1 : 0));
  const Shape sizes = value.shape.to_shape();
  factor = {collapsed(operand.floats()), sizes, broadcast_strides(operand.shape, sizes)};
  return std::ranges::all_of(factor.values, [](float number) { return std::isfinite(number); });
}

bool Weights::trace_fake_quantize(const CpuLowering& lowering, const Node& node) {
  const auto& attributes = node.attributes<FakeQuantizeAttributes>();
  const Constant low = lowering.evaluated(node.input(3));
  const Constant high = lowering.evaluated(node.input(4));
  if (attributes.levels > 256 || attributes.broadcasting.auto_broadcast != AutoBroadcast::numpy ||
      low.shape != high.shape || node.input(0).shape != node.output().shape) {
    return false;
  }
  const auto top = static_cast<double>(attributes.levels - 1);
  const Shape sizes = node.output().shape.to_shape();
  zero_ = scale_ = {low.floats(), sizes, broadcast_strides(low.shape, sizes)};
  const std::vector<float> highs = high.floats();
  for (size_t i = 0; i < highs.size(); ++i) {
    const double first = zero_.values[i];
    const double step = (highs[i] - first) / top;
    if (!std::isfinite(step) || (step == 0 && first != 0)) return false;
    scale_.values[i] = static_cast<float>(step);
    zero_.values[i] = static_cast<float>(step == 0 ? std::floor(top / 2) : -first / step);
  }
  // With these output limits the op gives its levels, give or take a rounding.
  std::vector<float> levels =
      evaluate(node,
               {lowering.evaluated(node.input(0)), lowering.evaluated(node.input(1)), lowering.evaluated(node.input(2)),
                Constant::scalar(ElementType::f32, 0), Constant::scalar(ElementType::f32, top)},
               Rounding::keep_wide)[0]
          .floats();
  for (float& level : levels) level = std::rint(level);
  codes_ = Constant::of(sizes, levels).converted(ElementType::u8);
  return std::ranges::none_of(levels, [](float level) { return std::isnan(level); });
}

std::vector<float> Weights::reals() const {
  std::vector<float> values = codes_.floats();
  if (zero_.values == Columns{0} && scale_.values == Columns{1}) return values;
  for (int64_t i = 0; i < std::ssize(values); ++i) values[i] = (values[i] - zero_.at(i)) * scale_.at(i);
  return values;
}

bool Weights::is_finite() const {
  if (has_codes()) return true;
  const auto* halves = reinterpret_cast<const uint16_t*>(codes_.bytes.data.get());
  const int step = bits_of(codes_.type) / 16;
  const uint16_t exponent = codes_.type == ElementType::f16 ? 0x7C00 : 0x7F80;
  bool is_special = false;
  for (int64_t i = step - 1, end = codes_.size() * step; i < end; i += step)
    is_special |= (halves[i] & exponent) == exponent;
  return !is_special;
}

}  // namespace ovtrim::cpu
