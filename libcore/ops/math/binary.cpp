// Arithmetic, comparison and logic on broadcast inputs.
#include <functional>

#include "libcore/ops/math/elementwise.h"
#include "libcore/ops/math/formulas.h"
#include "libcore/ops/operands.h"

namespace ovtrim {
namespace {

struct BroadcastingOp : Op {
  using Attributes = BinaryAttributes;

  static void bind(Attributes& attributes, AttributeVisitor& visit) { bind_broadcast(attributes, visit); }

  [[gnu::noinline]] static void infer(const Attributes& attributes, ShapeContext& context) {
    check_same_arithmetic(context, 0, 1);
    infer_broadcast(attributes, context, 2);
  }
};

template <auto Formula>
struct Binary : BroadcastingOp {
  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    for_each_broadcast_row(attributes, context, 2, kBinaryRow<T, T, Formula>);
  }
};

template <auto Formula>
struct Comparison : BroadcastingOp {
  static void infer(const Attributes& attributes, ShapeContext& context) {
    context.set_type(0, ElementType::boolean);
    BroadcastingOp::infer(attributes, context);
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    for_each_broadcast_row(attributes, context, 2, kBinaryRow<T, Boolean, Formula>);
  }
};

struct Divide : BroadcastingOp {
  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    bind_broadcast(attributes, visit);
    visit("m_pythondiv", attributes.python_division);
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    if (std::is_integral_v<T> && attributes.python_division) {
      return Binary<formula::python_divide>::run<T>(attributes, context);
    }
    Binary<formula::divide>::run<T>(attributes, context);
  }
};

struct Select : BroadcastingOp {
  static constexpr int kThen = 1;

  static void infer(const Attributes& attributes, ShapeContext& context) {
    OVTRIM_CHECK(bits_of(context.type(0)) == 8, "the condition is %s, but must be boolean", name_of(context.type(0)));
    check_same_type(context, 1, 2);
    context.set_type(0, context.type(kThen));
    infer_broadcast(attributes, context, 3, kThen);
  }

  template <class T>
  static void select(const StridedRow& row) {
    const Lane<T> output = row.lane<T>(0);
    const Lane<Boolean> condition = row.lane<Boolean>(1);
    const Lane<T> if_true = row.lane<T>(2);
    const Lane<T> if_false = row.lane<T>(3);
    for (int64_t i = 0, count = row.count; i < count; ++i) {
      const T choices[] = {if_false[i], if_true[i]};  // no branch, since masks are often irregular
      output[i] = choices[condition[i] != 0];
    }
  }

  static void run(const Attributes& attributes, const KernelContext& context) {
    const int bits = bits_of(context.output(0).type);
    const auto row = bits == 8    ? select<uint8_t>
                     : bits == 16 ? select<uint16_t>
                     : bits == 32 ? select<uint32_t>
                                  : select<uint64_t>;
    for_each_broadcast_row(attributes, context, 3, row, kThen);
  }
};

constexpr auto kSquaredDifference = [](auto a, auto b) {
  const auto difference = formula::subtract(a, b);
  return formula::multiply(difference, difference);
};

// A count that is negative or not below the width shifts every bit out.
template <class T>
constexpr bool shifts_out(T count) {
  return static_cast<uint64_t>(count) >= sizeof(T) * 8;
}

constexpr auto kLeftShift = []<class T>(T x, T count) { return shifts_out(count) ? 0 : x << count; };
constexpr auto kRightShift = []<class T>(T x, T count) { return shifts_out(count) ? -T{x < 0} : x >> count; };
constexpr auto kLogicalXor = [](auto a, auto b) { return (a != 0) != (b != 0); };

}  // namespace

OVTRIM_DEFINE_OP(Add, NUMERIC, Binary<formula::add>);
OVTRIM_DEFINE_OP(Divide, NUMERIC, Divide);
OVTRIM_DEFINE_OP(FloorMod, NUMERIC, Binary<formula::floor_mod>);
OVTRIM_DEFINE_OP(Maximum, NUMERIC, Binary<formula::maximum>);
OVTRIM_DEFINE_OP(Minimum, NUMERIC, Binary<formula::minimum>);
OVTRIM_DEFINE_OP(Mod, NUMERIC, Binary<formula::mod>);
OVTRIM_DEFINE_OP(Multiply, NUMERIC, Binary<formula::multiply>);
OVTRIM_DEFINE_OP(Power, NUMERIC, Binary<formula::power>);
OVTRIM_DEFINE_OP(SquaredDifference, NUMERIC, Binary<kSquaredDifference>);
OVTRIM_DEFINE_OP(Subtract, NUMERIC, Binary<formula::subtract>);

OVTRIM_DEFINE_OP(Equal, ALL, Comparison<std::equal_to{}>);
OVTRIM_DEFINE_OP(Greater, ALL, Comparison<std::greater{}>);
OVTRIM_DEFINE_OP(GreaterEqual, ALL, Comparison<std::greater_equal{}>);
OVTRIM_DEFINE_OP(Less, ALL, Comparison<std::less{}>);
OVTRIM_DEFINE_OP(LessEqual, ALL, Comparison<std::less_equal{}>);
OVTRIM_DEFINE_OP(NotEqual, ALL, Comparison<std::not_equal_to{}>);

OVTRIM_DEFINE_OP(LogicalAnd, BOOLEAN, Binary<std::logical_and{}>);
OVTRIM_DEFINE_OP(LogicalOr, BOOLEAN, Binary<std::logical_or{}>);
OVTRIM_DEFINE_OP(LogicalXor, BOOLEAN, Binary<kLogicalXor>);
OVTRIM_DEFINE_OP(Xor, BOOLEAN, Binary<kLogicalXor>);

OVTRIM_DEFINE_OP(BitwiseAnd, BITS, Binary<std::bit_and{}>);
OVTRIM_DEFINE_OP(BitwiseLeftShift, INTEGER, Binary<kLeftShift>);
OVTRIM_DEFINE_OP(BitwiseOr, BITS, Binary<std::bit_or{}>);
OVTRIM_DEFINE_OP(BitwiseRightShift, INTEGER, Binary<kRightShift>);
OVTRIM_DEFINE_OP(BitwiseXor, BITS, Binary<std::bit_xor{}>);

OVTRIM_DEFINE_OP(Select, ANY, Select);

}  // namespace ovtrim
