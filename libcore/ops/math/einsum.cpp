#include "libcore/ops/math/accumulate.h"
#include "libcore/ops/math/attributes.h"
#include "libcore/ops/op.h"
#include "libcore/ops/operands.h"

namespace ovtrim {
namespace {

// A label for each axis of a tensor. A letter is its own code. The axes under an ellipsis count up to kEllipsisEnd,
// which aligns them at the right and sorts them before letters.
using Labels = Shape;
constexpr int kEllipsisEnd = kMaxRank;
constexpr int kLabelLimit = 128;

int position_of(const Labels& labels, int64_t label) {
  return static_cast<int>(std::find(labels.begin(), labels.end(), label) - labels.begin());
}

bool has_label(const Labels& labels, int64_t label) { return position_of(labels, label) < labels.size(); }

bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

Labels parse_term(std::string_view term, int64_t ellipsis_axes) {
  Labels labels;
  bool has_ellipsis = false;
  for (size_t i = 0; i < term.size(); ++i) {
    if (is_letter(term[i])) {
      labels.push_back(term[i]);
    } else if (term[i] != ' ') {
      OVTRIM_CHECK(!has_ellipsis && term.substr(i).starts_with("..."), "its equation is malformed");
      has_ellipsis = true;
      i += 2;
      for (int64_t axis = -ellipsis_axes; axis < 0; ++axis) labels.push_back(kEllipsisEnd + axis);
    }
  }
  return labels;
}

struct Equation {
  Equation(const EinsumAttributes& attributes, int input_count, FunctionRef<int(int)> rank_of) {
    const std::string_view whole(attributes.equation.data(), attributes.equation.size());
    const size_t arrow = whole.find("->");
    const std::string_view left = whole.substr(0, arrow);
    OVTRIM_CHECK(std::ranges::count(left, ',') + 1 == input_count, "its equation needs a term for each input");
    int uses[kLabelLimit] = {};
    for (size_t start = 0; start <= left.size();) {
      const std::string_view term = left.substr(start, left.find(',', start) - start);
      const auto input = static_cast<int>(inputs.size());
      inputs.push_back(parse_term(term, rank_of(input) - std::ranges::count_if(term, is_letter)));
      OVTRIM_CHECK(inputs.back().size() == rank_of(input), "the term for input %d does not fit its rank", input);
      for (const int64_t label : inputs.back()) ++uses[label];
      start += term.size() + 1;
    }
    for (int label = 0; label < kLabelLimit; ++label) {
      if (label < kEllipsisEnd ? uses[label] > 0 : uses[label] == 1) output.push_back(label);
    }
    if (arrow == std::string_view::npos) return;
    output = parse_term(whole.substr(arrow + 2), kEllipsisEnd - std::count(uses, uses + kEllipsisEnd, 0));
    for (int axis = 0; axis < output.size(); ++axis) {
      OVTRIM_CHECK(uses[output[axis]] > 0 && position_of(output, output[axis]) == axis,
                   "a label of the output is unknown or repeated");
    }
  }

  // Whether the output or an input after `input` has the label.
  bool needs_after(int input, int64_t label) const {
    const auto has = [label](const Labels& labels) { return has_label(labels, label); };
    return has(output) || std::any_of(inputs.begin() + input + 1, inputs.end(), has);
  }

  std::vector<Labels> inputs;
  Labels output;
};

struct Term {
  StridedView view;
  Labels labels;

  // With an axis for each of `order`. A repeated label walks along a diagonal.
  StridedView along(const Labels& order) const {
    StridedView result = view;
    result.shape = Shape(order.size(), 1);
    result.strides = Shape(order.size(), 0);
    for (int axis = 0; axis < labels.size(); ++axis) {
      if (view.shape[axis] == 1) continue;
      const int place = position_of(order, labels[axis]);
      result.shape[place] = view.shape[axis];
      result.strides[place] += view.strides[axis];
    }
    return result;
  }
};

// The labels of both, with those of `b` last and in its order, so that rows run along its memory.
Labels joint_labels(const Labels& a, const Labels& b) {
  Labels order;
  for (const Labels* labels : {&a, &b}) {
    for (const int64_t label : *labels) {
      if (has_label(order, label)) order.erase(position_of(order, label));
      order.push_back(label);
    }
  }
  return order;
}

using AddProducts = void (*)(const KernelContext&, const StridedView&, const StridedView&, const StridedView&);

// Multiplies the inputs from left to right, and sums over each label as soon as nothing later needs it.
void contract(const EinsumAttributes& attributes, const KernelContext& context, void* one, AddProducts add) {
  const int count = context.input_count();
  const Equation equation(attributes, count, [&](int input) { return context.input(input).rank(); });
  const Tensor& output = context.output(0);
  Storage partial_results[2];
  Term product = count > 1 ? Term{context.input(0), equation.inputs[0]} : Term{Tensor{output.type, {}, one}, {}};
  for (int input = count > 1 ? 1 : 0; input < count; ++input) {
    const Term factor{context.input(input), equation.inputs[input]};
    const Labels order = joint_labels(product.labels, factor.labels);
    const StridedView a = product.along(order);
    const StridedView b = factor.along(order);
    Tensor sums = output;
    product.labels = equation.output;
    if (input + 1 < count) {
      product.labels = sums.shape = {};
      for (int axis = 0; axis < order.size(); ++axis) {
        if (!equation.needs_after(input, order[axis])) continue;
        product.labels.push_back(order[axis]);
        sums.shape.push_back(a.shape[axis] == 1 ? b.shape[axis] : a.shape[axis]);
      }
      sums.data = partial_results[input % 2].reserve(sums.bytes());
    }
    fill_with_zeros(sums);
    product.view = sums;
    add(context, product.along(order), a, b);
  }
}

struct Einsum : Op {
  using Attributes = EinsumAttributes;

  static void bind(Attributes& attributes, AttributeVisitor& visit) { visit("equation", attributes.equation); }

  static void infer(const Attributes& attributes, ShapeContext& context) {
    const Equation equation(attributes, context.input_count(), [&](int input) { return context.shape(input).size(); });
    Dim sizes[kLabelLimit];
    std::ranges::fill(sizes, 1);
    for (int input = 0; input < context.input_count(); ++input) {
      check_same_arithmetic(context, 0, input);
      const Labels& labels = equation.inputs[input];
      for (int axis = 0; axis < labels.size(); ++axis) {
        Dim& size = sizes[labels[axis]];
        size = broadcast({size}, {context.shape(input)[axis]})[0];
      }
    }
    PartialShape shape;
    for (const int64_t label : equation.output) shape.push_back(sizes[label]);
    context.set_shape(0, shape);
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    T one = 1;
    contract(attributes, context, &one, add_products<T>);
  }
};

}  // namespace

OVTRIM_DEFINE_OP(Einsum, NUMERIC, Einsum);

}  // namespace ovtrim
