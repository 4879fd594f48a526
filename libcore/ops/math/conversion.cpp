// Ops that change the element type. Their kernels go by the types that the tensors have, since a plugin may hold a
// tensor in a wider type than the graph names.
#include "libcore/base/convert.h"
#include "libcore/ops/math/elementwise.h"

namespace ovtrim {
namespace {

void convert_tensor(const KernelContext& context, int index, decltype(&convert_elements) convert = convert_elements) {
  // Tasks start on whole bytes of packed types.
  constexpr int64_t kGroup = 64;
  const Tensor& input = context.input(index);
  const Tensor& output = context.output(index);
  const int64_t count = output.size();
  context.parallel_ranges(ceil_div(count, kGroup), kGroup, [&](int64_t begin, int64_t end) {
    const int64_t first = begin * kGroup;
    convert(input.type, input.raw() + bytes_of(input.type, first), output.type,
            output.raw() + bytes_of(output.type, first), std::min(end * kGroup, count) - first);
  });
}

struct Convert : Op {
  using Attributes = ConvertAttributes;

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    visit("destination_type", attributes.destination_type);
  }

  static void infer(const Attributes& attributes, ShapeContext& context) {
    context.set_type(0, attributes.destination_type);
    infer_same_shape(context);
  }

  static void run(const Attributes& /*attributes*/, const KernelContext& context) { convert_tensor(context, 0); }
};

void run_plain(const ConvertAttributes& /*attributes*/, const KernelContext& context) {
  convert_tensor(context, 0, convert_plain_elements);
}

struct ConvertLike : Op {
  static void infer(const Attributes& /*attributes*/, ShapeContext& context) {
    context.set_type(0, context.type(1));
    infer_same_shape(context);
  }

  static void run(const Attributes& /*attributes*/, const KernelContext& context) { convert_tensor(context, 0); }
};

// promote_unsafe only decides which pairs of types OpenVINO refuses, so it is carried along and not enforced.
struct ConvertPromoteTypes : Op {
  struct Attributes {
    bool promote_unsafe = false;
    bool pytorch_scalar_promotion = false;
    ElementType u64_integer_promotion_target = ElementType::f32;
  };

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    visit("promote_unsafe", attributes.promote_unsafe);
    visit("pytorch_scalar_promotion", attributes.pytorch_scalar_promotion);
    visit("u64_integer_promotion_target", attributes.u64_integer_promotion_target);
  }

  static ElementType common_type(const Attributes& attributes, const ShapeContext& context) {
    using enum ElementType;
    const ElementType a = context.type(0);
    const ElementType b = context.type(1);
    if (a == b || b == boolean) return a;
    if (a == boolean) return b;
    if (is_real(a) != is_real(b)) return is_real(a) ? a : b;
    if (attributes.pytorch_scalar_promotion) {
      OVTRIM_CHECK(context.has_rank(0) && context.has_rank(1), "its type depends on ranks that are unknown");
      if (context.shape(0).empty() != context.shape(1).empty()) return context.shape(0).empty() ? b : a;
    }
    if (is_signed(a) != is_signed(b)) {
      const int bits = std::max(bits_of(is_signed(a) ? a : b), 2 * bits_of(is_signed(a) ? b : a));
      return element_type_named(text("i%d", bits)).value_or(attributes.u64_integer_promotion_target);
    }
    if (bits_of(a) == bits_of(b)) return bits_of(a) == 8 ? f16 : f32;
    return bits_of(a) > bits_of(b) ? a : b;
  }

  static void infer(const Attributes& attributes, ShapeContext& context) {
    context.set_output_count(2);
    for (int i = 0; i < 2; ++i) {
      context.set_type(i, common_type(attributes, context));
      if (context.has_rank(i)) context.set_shape(i, context.shape(i));
    }
  }

  static void run(const Attributes& /*attributes*/, const KernelContext& context) {
    for (int i = 0; i < 2; ++i) convert_tensor(context, i);
  }
};

}  // namespace

OVTRIM_DEFINE_OP(Convert, ANY, Convert);
extern const Kernel kernel_Convert_plain;
constinit const Kernel kernel_Convert_plain = make_kernel<ConvertAttributes, &Convert::infer, &run_plain>();
OVTRIM_DEFINE_OP(ConvertLike, ANY, ConvertLike);
OVTRIM_DEFINE_OP(ConvertPromoteTypes, ANY, ConvertPromoteTypes);

}  // namespace ovtrim
