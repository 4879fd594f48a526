// Attributes of element-wise ops, reductions and linear algebra. A default-constructed struct suits an op's newest
// version. Ops that are not named here have none.
#pragma once

#include "libcore/base/element_type.h"
#include "libcore/base/inline_vector.h"

namespace ovtrim {

// `none` needs equal shapes; `pdpd` lays the later inputs along the first, from a given axis.
enum class AutoBroadcast : uint8_t { none, numpy, pdpd };

// Select, and every op on two broadcast inputs but PRelu: arithmetic, comparison, logical and bitwise.
struct BinaryAttributes {
  AutoBroadcast auto_broadcast = AutoBroadcast::numpy;
  // Divide on integers rounds down, and otherwise towards zero.
  bool python_division = true;
  // For pdpd; -1 aligns the last axes.
  int16_t broadcast_axis = -1;
};

struct FakeQuantizeAttributes {
  int64_t levels = 0;
  BinaryAttributes broadcasting;
  int32_t unused = 0;  // in place of padding, so that equal attributes are equal bytes
};

struct FakeConvertAttributes {
  ElementType destination_type = ElementType::f8e4m3;
};

struct ConvertAttributes {
  ElementType destination_type = ElementType::dynamic;
};

struct ClampAttributes {
  double min = 0;
  double max = 0;
};

struct EluAttributes {
  double alpha = 0;
};

enum class GeluMode : uint8_t { erf, tanh };

struct GeluAttributes {
  GeluMode mode = GeluMode::erf;
};

enum class RoundMode : uint8_t { half_to_even, half_away_from_zero };

struct RoundAttributes {
  RoundMode mode = RoundMode::half_to_even;
};

// Every Reduce op.
struct ReduceAttributes {
  bool keep_dims = false;
};

struct MatMulAttributes {
  bool transpose_a = false;
  bool transpose_b = false;
};

struct EinsumAttributes {
  InlineVector<char, 248> equation;
};

}  // namespace ovtrim
