// Which nodes a chain can take in, and as what steps.
#include <cmath>

#include "libcore/ops/math/attributes.h"
#include "libplugins/cpu/lowering/chain_builder.h"

namespace ovtrim::cpu {
namespace {

// The most steps that one node adds.
constexpr size_t kMostSteps = 2;

// Computes in double, so that merged constants are rounded once.
template <class Formula, class... Lists>
Columns map_columns(Formula formula, const Lists&... lists) {
  Columns result(std::max({lists.size()...}));
  for (size_t i = 0; i < result.size(); ++i) result[i] = static_cast<float>(formula(double{column(lists, i)}...));
  return collapsed(std::move(result));
}

template <class Test, class... Lists>
bool all_columns(Test test, const Lists&... lists) {
  return map_columns(test, lists...) == Columns{1};
}

bool is_finite(const Columns& values) {
  return all_columns([](double value) { return std::isfinite(value); }, values);
}

double multiply_add(double a, double b, double c) { return a * b + c; }

}  // namespace

// The constant's values, if it varies along the last axis in memory at most and does not enlarge the chain's tensor.
// Its axes are the tensor's last ones, or those from `first_axis` on.
std::optional<Columns> ChainBuilder::columns_of(const Value& constant, int first_axis) const {
  const PartialShape& shape = end_->shape;
  if (!lowering_->is_constant(constant) || !constant.shape.is_static() || constant.shape.size() > shape.size())
    return std::nullopt;
  if (first_axis < 0) first_axis = shape.size() - constant.shape.size();
  for (int i = 0; i < constant.shape.size(); ++i) {
    const Dim size = constant.shape[i];
    if (size != 1 && (size == 0 || first_axis + i != order_.back() || size != shape[first_axis + i]))
      return std::nullopt;
  }
  return collapsed(lowering_->evaluated(constant).floats());
}

// Two affine steps become one only where that cannot cancel digits which the original kept.
void ChainBuilder::add_affine(const Columns& scale, const Columns& shift) {
  if (!steps_.empty() && steps_.back().kind == Link::kAffine) {
    Step& last = steps_.back();
    Columns a = map_columns(std::multiplies(), last.a, scale);
    Columns b = map_columns(multiply_add, last.b, scale, shift);
    const bool keeps_range =
        all_columns([](double x) { return std::isnormal(static_cast<float>(x)); }, a) || scale == Columns{1};
    if ((last.follows_levels || last.b == Columns{0}) && keeps_range && is_finite(b)) {
      last.a = std::move(a);
      last.b = std::move(b);
      return;
    }
  }
  steps_.push_back({Link::kAffine, scale, shift});
}

bool ChainBuilder::take_operand(Link::Kind kind, const Value& operand, bool may_broadcast) {
  if (!is_real_tensor(operand) || !lowering_->is_available(operand) || operand.shape.size() > order_.size())
    return false;
  if (std::ranges::count_if(steps_, [](const Step& step) { return step.operand; }) == most_operands_) return false;
  for (int axis = 0; axis < order_.size(); ++axis) {
    const int own_axis = axis - (order_.size() - operand.shape.size());
    const Dim own = own_axis < 0 ? 1 : operand.shape[own_axis];
    if (!may_broadcast && (own_axis < 0 || !own.overlaps(end_->shape[axis]) || (own == 1) != (end_->shape[axis] == 1)))
      return false;
  }
  steps_.push_back({.kind = kind, .operand = &operand});
  return true;
}

bool ChainBuilder::take_binary(const Node& node, bool may_broadcast) {
  if (node.attributes<BinaryAttributes>().auto_broadcast == AutoBroadcast::pdpd) return false;
  const bool is_first = &node.input(0) == end_;
  const Value& other = node.input(is_first ? 1 : 0);
  const std::optional<Columns> values = columns_of(other);
  if (node.is("Power")) {
    if (!is_first || (values != Columns{2} && values != Columns{0.5F})) return false;
    steps_.push_back({values == Columns{2} ? Link::kSquare : Link::kSqrt});
    return true;
  }
  if (values && node.is_any_of({"Add", "Multiply", "Subtract"})) {
    if (node.is("Multiply")) add_affine(*values, {-0.0F});
    if (node.is("Add")) add_affine({1}, *values);
    if (node.is("Subtract"))
      add_affine({is_first ? 1.0F : -1.0F}, is_first ? map_columns(std::negate(), *values) : *values);
    return true;
  }
  if (values && is_finite(*values) && node.is_any_of({"Minimum", "Maximum"})) {
    steps_.push_back({Link::kClamp, node.is("Maximum") ? *values : Columns{-INFINITY},
                      node.is("Minimum") ? *values : Columns{INFINITY}});
    return true;
  }
  const Link::Kind kind = node.is("Add")        ? Link::kAdd
                          : node.is("Multiply") ? Link::kMultiply
                          : node.is("Minimum")  ? Link::kMinimum
                          : node.is("Maximum")  ? Link::kMaximum
                          : node.is("Divide")   ? (is_first ? Link::kDivide : Link::kDivideInto)
                                                : (is_first ? Link::kSubtract : Link::kSubtractFrom);
  return take_operand(kind, other, may_broadcast);
}

bool ChainBuilder::take_fake_quantize(const Node& node) {
  const auto& attributes = node.attributes<FakeQuantizeAttributes>();
  if (attributes.broadcasting.auto_broadcast == AutoBroadcast::pdpd || attributes.levels > 1 << 16) return false;
  Columns limits[4];
  for (int i = 0; i < 4; ++i) {
    const std::optional<Columns> values = columns_of(node.input(i + 1));
    if (!values || !is_finite(*values)) return false;
    limits[i] = *values;
  }
  const auto& [low, high, out_low, out_high] = limits;
  // An empty or reversed range makes a jump, unless the channel is dead anyway.
  const auto is_smooth = [](double from, double to, double first, double last) { return from < to || first == last; };
  if (!all_columns(is_smooth, low, high, out_low, out_high)) return false;

  const auto top = static_cast<double>(attributes.levels - 1);
  Step step{Link::kQuantize,
            map_columns([top](double from, double to) { return from < to ? top / (to - from) : 0; }, low, high),
            map_columns([top](double from, double to) { return from < to ? -from * top / (to - from) : 0; }, low, high),
            static_cast<float>(top)};
  if (!is_finite(step.a) || !is_finite(step.b)) return false;
  if (!steps_.empty() && steps_.back().kind == Link::kClamp && all_columns(std::less_equal(), steps_.back().a, low) &&
      all_columns(std::greater_equal(), steps_.back().b, high)) {
    steps_.pop_back();
  }
  if (!steps_.empty() && steps_.back().kind == Link::kAffine && is_finite(steps_.back().a) &&
      is_finite(steps_.back().b)) {
    step.b = map_columns(multiply_add, steps_.back().b, step.a, step.b);
    step.a = map_columns(std::multiplies(), steps_.back().a, step.a);
    steps_.pop_back();
  }
  steps_.push_back(std::move(step));
  start_with(
      {map_columns([top](double first, double last) { return (last - first) / top; }, out_low, out_high), out_low});
  return true;
}

bool ChainBuilder::take_activation(const Node& node) {
  static constexpr std::pair<std::string_view, Link::Kind> kPlain[] = {
      {"Sigmoid", Link::kSigmoid}, {"Tanh", Link::kTanh}, {"HSwish", Link::kHswish}, {"Mish", Link::kMish},
      {"Exp", Link::kExp},         {"Sqrt", Link::kSqrt}, {"Abs", Link::kAbs}};
  const auto add = [&](Step step) { return steps_.push_back(std::move(step)), true; };
  for (const auto& [type, kind] : kPlain) {
    if (node.is(type)) return add({kind});
  }
  if (node.is("Relu")) return add({Link::kClamp, {0}, {INFINITY}});
  if (node.is("Negative")) return add_affine({-1}, {-0.0F}), true;
  if (node.is("HSigmoid")) return add_affine({1.0F / 6}, {0.5F}), add({Link::kClamp, {0}, {1}});
  if (node.is("Gelu"))
    return add({node.attributes<GeluAttributes>().mode == GeluMode::erf ? Link::kGeluErf : Link::kGeluTanh});
  if (node.is("Elu"))
    return add({.kind = Link::kElu, .alpha = static_cast<float>(node.attributes<EluAttributes>().alpha)});
  if (node.is("Clamp")) {
    const auto [low, high] = node.attributes<ClampAttributes>();
    return add({Link::kClamp, {static_cast<float>(low)}, {static_cast<float>(high)}});
  }
  if (node.is("Swish")) {
    const std::optional<Columns> beta = node.input_count() > 1 ? columns_of(node.input(1)) : Columns{1};
    return beta && add({.kind = Link::kSwish, .alpha = beta->front()});
  }
  if (!node.is("PRelu")) return false;
  // A list of slopes belongs to the channels if it can.
  const PartialShape& slopes = node.input(1).shape;
  const bool by_channel = slopes.size() == 1 && order_.size() >= 2 && slopes[0].overlaps(end_->shape[1]);
  const std::optional<Columns> values = columns_of(node.input(1), by_channel ? 1 : -1);
  if (!values) return false;
  // A product applies slopes in its registers only if each column has one.
  const Dim columns = end_->shape[order_.back()];
  constexpr int64_t kMostRepeats = 4096;
  const bool repeats = values->size() == 1 && columns.is_static() && columns.min > 0 && columns.min <= kMostRepeats;
  return add({Link::kPrelu, repeats ? Columns(columns.min, values->front()) : *values});
}

bool ChainBuilder::take(const Node& node, bool may_broadcast) {
  if (node.output_count() != 1 || !is_real_tensor(node.output()) || node.output().shape.size() != order_.size() ||
      order_.empty() || steps_.size() + kMostSteps > Chain::kMaxLinks) {
    return false;
  }
  const bool is_binary = node.is_any_of({"Add", "Subtract", "Multiply", "Divide", "Minimum", "Maximum", "Power"});
  if (!is_binary && &node.input(0) != end_) return false;
  const bool is_taken = is_binary                 ? take_binary(node, may_broadcast)
                        : node.is("FakeQuantize") ? take_fake_quantize(node)
                                                  : take_activation(node);
  if (!is_taken) return false;
  lowering_->absorb(node);
  end_ = &node.output();
  return true;
}

void ChainBuilder::extend_without_operands() {
  most_operands_ = 0;
  extend();
}

void ChainBuilder::extend(bool may_broadcast) {
  for (const Node* next = end_->sole_consumer(); next; next = end_->sole_consumer()) {
    // A small tensor that is broadcast later would be computed again for each copy.
    const bool grows =
        next->output_count() == 1 && element_count(next->output().shape).min > element_count(end_->shape).max;
    if (grows || !take(*next, may_broadcast)) return;
  }
}

}  // namespace ovtrim::cpu
