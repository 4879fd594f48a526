// Ops that make a tensor from a few numbers.
#include <cmath>

#include "libcore/ops/math/formulas.h"
#include "libcore/ops/op.h"
#include "libcore/ops/operands.h"
#include "libcore/ops/strided.h"
#include "libcore/ops/tensor/attributes.h"

namespace ovtrim {
namespace {

// For an integer result, start, stop and step are first rounded towards zero.
struct Range : Op {
  using Attributes = OutputTypeAttributes;
  static constexpr OpTraits kTraits{.shape_inputs = bit_set(0, 1, 2), .typed_by = OpTraits::kOutput};

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    if (visit.version() >= 4) visit("output_type", attributes.output_type);
  }

  static Dim count_of_integers(const ShapeContext& context) {
    const Dim start = list_of(context, 0)[0];
    const Dim stop = list_of(context, 1)[0];
    const Dim step = list_of(context, 2)[0];
    OVTRIM_CHECK(step != 0, "the step is 0");
    if (!step.is_static()) return Dim::dynamic();
    const Dim count = step.min > 0 ? ceil_div(stop - start, step.min) : ceil_div(start - stop, (0 - step).min);
    return {count.min, std::max<int64_t>(count.max, 0)};
  }

  static Dim count_of_reals(const ShapeContext& context) {
    if (!context.value(0) || !context.value(1) || !context.value(2)) return Dim::dynamic();
    const double count = std::ceil((context.value(1)->real() - context.value(0)->real()) / context.value(2)->real());
    OVTRIM_CHECK(std::isfinite(count), "start, stop and step must be finite, and the step not 0");
    return std::max<int64_t>(formula::saturate<int64_t>(count), 0);
  }

  static void infer(const Attributes& attributes, ShapeContext& context) {
    const ElementType type = attributes.output_type == ElementType::dynamic ? context.type(0) : attributes.output_type;
    context.set_type(0, type);
    context.set_shape(0, {Dim::dynamic()});
    bool has_reals = false;
    for (int i = 0; i < 3; ++i) {
      check_one_element(context, i);
      if (!context.shape(i).is_static()) return;
      has_reals |= is_real(context.type(i));
    }
    context.set_shape(0, {has_reals && is_real(type) ? count_of_reals(context) : count_of_integers(context)});
  }

  template <class T>
  static void run(const Attributes& /*attributes*/, const KernelContext& context) {
    const auto read = [&](int input) {
      if constexpr (std::is_integral_v<T>) {
        return context.input(input).integer();
      } else {
        return context.input(input).real();
      }
    };
    const auto start = read(0);
    const auto step = read(2);
    T* output = context.output(0).as<T>();
    for (int64_t i = 0, count = context.output(0).shape[0]; i < count; ++i) {
      output[i] = static_cast<T>(formula::add(start, formula::multiply(step, static_cast<decltype(step)>(i))));
    }
  }
};

struct Eye : Op {
  using Attributes = OutputTypeAttributes;
  static constexpr OpTraits kTraits{.shape_inputs = bit_set(0, 1, 3), .typed_by = OpTraits::kOutput};

  static void bind(Attributes& attributes, AttributeVisitor& visit) { visit("output_type", attributes.output_type); }

  static void infer(const Attributes& attributes, ShapeContext& context) {
    context.set_type(0, attributes.output_type);
    check_one_element(context, 2);
    PartialShape shape = context.input_count() > 3 ? sizes_of(context, 3) : PartialShape();
    shape.push_back(size_in(context, 0));
    shape.push_back(size_in(context, 1));
    context.set_shape(0, shape);
  }

  template <class T>
  static void run(const Attributes& /*attributes*/, const KernelContext& context) {
    const Tensor& output = context.output(0);
    const auto [matrices, rows, columns] = AroundAxis(output.shape, output.rank() - 2);
    const int64_t diagonal = std::clamp(context.input(2).integer(), -rows, columns);
    fill_with_zeros(output);
    T* elements = output.as<T>();
    for (int64_t line = 0; line < matrices * rows; ++line) {
      const int64_t column = line % rows + diagonal;
      if (column >= 0 && column < columns) elements[line * columns + column] = 1;
    }
  }
};

// An index that is out of range marks nothing.
struct OneHot : Op {
  enum class NegativeIndices : int64_t { ignore, normalize };
  struct Attributes {
    int64_t axis = 0;
    NegativeIndices negative_indices = NegativeIndices::ignore;
  };
  static constexpr OpTraits kTraits{.shape_inputs = bit_set(1)};

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    visit("axis", attributes.axis);
    if (visit.version() < 16) return;
    visit("negative_indices_mode", attributes.negative_indices, {"ignore_negative", "normalize"});
  }

  static void infer(const Attributes& attributes, ShapeContext& context) {
    check_integers(context, 0);
    check_same_type(context, 2, 3);
    check_one_element(context, 2);
    check_one_element(context, 3);
    context.set_type(0, context.type(2));
    PartialShape shape = context.shape(0);
    shape.insert(normalize_axis(attributes.axis, shape.size() + 1), size_in(context, 1));
    context.set_shape(0, shape);
  }

  static void run(const Attributes& attributes, const KernelContext& context) {
    const Tensor& indices = context.input(0);
    const Tensor& output = context.output(0);
    const auto [outer, depth, inner] = AroundAxis(output.shape, normalize_axis(attributes.axis, output.rank()));
    const int64_t width = bytes_of(output.type, 1);
    const std::byte* on_value = context.input(2).raw();
    copy_view(context, output, {context.input(3), {}});
    for (int64_t i = 0; i < outer * inner; ++i) {
      int64_t index = index_at(indices, i);
      if (index < 0 && attributes.negative_indices == NegativeIndices::normalize) index += depth;
      if (index < 0 || index >= depth) continue;
      copy_bytes(output.raw() + ((i / inner * depth + index) * inner + i % inner) * width, on_value, width);
    }
  }
};

}  // namespace

OVTRIM_DEFINE_OP(Eye, ALL, Eye);
OVTRIM_DEFINE_OP(OneHot, ANY, OneHot);
OVTRIM_DEFINE_OP(Range, NUMERIC, Range);

}  // namespace ovtrim
