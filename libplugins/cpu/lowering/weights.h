// Constant weights as a model stores them, and their packing for the tuned kernels.
#pragma once

#include "libplugins/cpu/lowering/cpu_lowering.h"

namespace ovtrim::cpu {

// Picks a matrix out of a tensor: item (row, column) is element rows[row] + columns[column], or zero if either is kGap.
// The number of columns is a whole number of panels.
struct MatrixMap {
  static constexpr int64_t kGap = -1;
  std::vector<int64_t> rows, columns;

  void add_rows(int64_t first, int64_t count, int64_t step);
  // Also fills the last panel.
  void add_columns(int64_t first, int64_t count, int64_t step);
};

struct PackedWeights {
  Constant bytes;
  WeightLayout layout;
  const char* format;  // as in the names of kernel families
  Columns scales{1};   // for each of the map's columns: what the epilogue has yet to apply
  Columns sums;        // of each column of int8 weights
};

// Stored codes, and the chain of Convert, Subtract, Multiply or FakeQuantize that makes reals of them.
class Weights {
 public:
  // `value` must be constant.
  Weights(const CpuLowering& lowering, const Value& value);
  // Kept as f16 if that loses nothing.
  static Weights of(const std::vector<float>& values);

  // Whether the chain above `value` starts from integers or quantises. It looks at no data.
  static bool are_quantized(const Value& value);
  // The Constant at the top of that chain.
  static const Value& source_of(const Value& value);

  std::vector<float> reals() const;
  bool is_finite() const;
  bool is_half_or_single() const { return codes_.type == ElementType::f16 || codes_.type == ElementType::f32; }

  // For f32 products, in the narrowest of the formats "f32", "f16", "bf16", "u8", "u4" and "nf4" that rounds nothing.
  // `formats` lists those that the kernel reads beside f32.
  PackedWeights pack(const MatrixMap& map, std::initializer_list<std::string_view> formats, bool may_scale_later) const;
  // Nothing unless the weights are whole numbers in i8's range, with one scale for each column.
  std::optional<PackedWeights> pack_int8(const MatrixMap& map) const;
  PackedWeights pack_i16(const MatrixMap& map) const;

 private:
  // A constant that is broadcast over the codes.
  struct Factor {
    std::vector<float> values;
    Shape sizes, strides;  // of the codes where it applies, and of the values along those axes

    float at(int64_t element) const;
    // The most rows, dividing all of them, over which it never changes.
    int64_t group_rows(const MatrixMap& map) const;
  };

  Weights() = default;
  bool trace(const CpuLowering& lowering, const Value& value);
  bool trace_fake_quantize(const CpuLowering& lowering, const Node& node);
  bool has_codes() const { return !is_real(codes_.type) || codes_.type == ElementType::nf4; }
  int64_t group_rows(const MatrixMap& map) const;
  PackedWeights pack_codes(const MatrixMap& map, const char* format, int64_t group_rows) const;

  Constant codes_;
  Factor zero_{{0}}, scale_{{1}};
};

}  // namespace ovtrim::cpu
