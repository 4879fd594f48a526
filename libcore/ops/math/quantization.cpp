// Ops that round reals to fewer values, and keep their type.
#include "libcore/base/convert.h"
#include "libcore/ops/math/elementwise.h"
#include "libcore/ops/math/formulas.h"
#include "libcore/ops/operands.h"

namespace ovtrim {
namespace {

struct FakeQuantize : Op {
  using Attributes = FakeQuantizeAttributes;
  static constexpr int kInputs = 5;

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    visit("levels", attributes.levels);
    bind_broadcast(attributes.broadcasting, visit);
  }

  static void infer(const Attributes& attributes, ShapeContext& context) {
    OVTRIM_CHECK(attributes.levels >= 2, "levels is %ld, but must be 2 or more", attributes.levels);
    for (int i = 1; i < kInputs; ++i) check_same_arithmetic(context, 0, i);
    infer_broadcast(attributes.broadcasting, context, kInputs);
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    const auto steps = static_cast<T>(attributes.levels - 1);
    for_each_broadcast_row(attributes.broadcasting, context, kInputs, [steps](const StridedRow& row) {
      for (int64_t i = 0; i < row.count; ++i) {
        row.lane<T>(0)[i] = formula::fake_quantize(row.lane<T>(1)[i], row.lane<T>(2)[i], row.lane<T>(3)[i],
                                                   row.lane<T>(4)[i], row.lane<T>(5)[i], steps);
      }
    });
  }
};

struct FakeConvert : Op {
  using Attributes = FakeConvertAttributes;

  struct Format {
    int mantissa_bits;
    int lowest_exponent;
    float largest;
  };

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    visit("destination_type", attributes.destination_type);
  }

  static void infer(const Attributes& attributes, ShapeContext& context) {
    const ElementType type = attributes.destination_type;
    OVTRIM_CHECK(type == ElementType::f8e4m3 || type == ElementType::f8e5m2,
                 "destination_type must be f8e4m3 or f8e5m2");
    const int count = context.input_count() > 2 ? 3 : 2;
    for (int i = 1; i < count; ++i) check_same_arithmetic(context, 0, i);
    infer_broadcast({}, context, count);
  }

  // Saturates, and rounds through f16 first, as OpenVINO does.
  static float round_to(const Format& format, float value) {
    if (std::isnan(value) || value == 0) return value;
    value = f16_to_f32(f32_to_f16(std::clamp(value, -format.largest, format.largest)));
    const float spacing = std::ldexp(1.0F, std::max(std::ilogb(value), format.lowest_exponent) - format.mantissa_bits);
    return std::rint(value / spacing) * spacing;
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    const Format format =
        attributes.destination_type == ElementType::f8e4m3 ? Format{3, -6, 448} : Format{2, -14, 57344};
    const bool has_shift = context.input_count() > 2;
    for_each_broadcast_row({}, context, has_shift ? 3 : 2, [&](const StridedRow& row) {
      for (int64_t i = 0; i < row.count; ++i) {
        const T scale = row.lane<T>(2)[i];
        const T shift = has_shift ? row.lane<T>(3)[i] : 0;
        row.lane<T>(0)[i] = (round_to(format, row.lane<T>(1)[i] * scale - shift) + shift) / scale;
      }
    });
  }
};

}  // namespace

OVTRIM_DEFINE_OP(FakeConvert, REAL, FakeConvert);
OVTRIM_DEFINE_OP(FakeQuantize, REAL, FakeQuantize);

}  // namespace ovtrim
