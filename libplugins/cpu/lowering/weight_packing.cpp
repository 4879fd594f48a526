// Lays weights out in panels, as parameters.h describes them.
#include <cmath>
#include <cstring>

#include "libcore/base/convert.h"
#include "libplugins/cpu/lowering/chain_builder.h"
#include "libplugins/cpu/lowering/weights.h"

namespace ovtrim::cpu {
namespace {

constexpr int64_t kGap = MatrixMap::kGap;
// Weights up to this count are widened sooner than have their scale applied to every output.
constexpr int64_t kFewWeights = 4096;

struct Panels {
  Panels(const MatrixMap& map, WeightLayout layout, const char* format) : packed{.layout = layout, .format = format} {
    const int64_t bytes = std::ssize(map.columns) / kPanelColumns * layout.panel_bytes;
    packed.bytes = {ElementType::u8, {bytes}, SharedBytes::allocate(bytes, data)};
    std::memset(data, 0, bytes);
  }

  // The column's item in the first row of its panel.
  template <class T>
  T* top_of(size_t column, int items_per_row = 1, int64_t offset = 0) const {
    return reinterpret_cast<T*>(data + column / kPanelColumns * packed.layout.panel_bytes + offset) +
           column % kPanelColumns * items_per_row;
  }

  PackedWeights packed;
  std::byte* data = nullptr;
};

template <class T>
PackedWeights pack_items(const MatrixMap& map, const void* items, const char* format) {
  const int64_t depth = std::ssize(map.rows);
  const Panels panels(map, {depth, depth * kPanelColumns * static_cast<int64_t>(sizeof(T))}, format);
  for (size_t column = 0; column < map.columns.size(); ++column) {
    if (map.columns[column] == kGap) continue;
    const T* source = static_cast<const T*>(items) + map.columns[column];
    T* target = panels.top_of<T>(column);
    for (int64_t row = 0; row < depth; ++row) target[row * kPanelColumns] = source[map.rows[row]];
  }
  return panels.packed;
}

// Integer weights, several rows to a word.
template <class T>
struct WordPanels : Panels {
  static constexpr int kPerWord = 4 / sizeof(T);
  WordPanels(const MatrixMap& map, const char* format)
      : Panels(map,
               {ceil_div(std::ssize(map.rows), kPerWord), ceil_div(std::ssize(map.rows), kPerWord) * kPanelColumns * 4},
               format) {
    packed.scales.clear();
  }
  T& at(size_t row, size_t column) const {
    return top_of<T>(column, kPerWord)[row / kPerWord * kPanelColumns * kPerWord + row % kPerWord];
  }
};

// Unsigned, so that signed codes are raised by signed_offset().
int code_at(const Constant& codes, int64_t element) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(codes.bytes.data.get());
  switch (codes.type) {
    case ElementType::u8: return bytes[element];
    case ElementType::i8: return bytes[element] ^ 0x80;
    default: return (bytes[element / 2] >> element % 2 * 4 & 15) ^ (codes.type == ElementType::i4 ? 8 : 0);
  }
}

float signed_offset(ElementType type) { return type == ElementType::i8 ? 128 : type == ElementType::i4 ? 8 : 0; }

}  // namespace

PackedWeights Weights::pack_codes(const MatrixMap& map, const char* format, int64_t group_rows) const {
  const int64_t depth = std::ssize(map.rows);
  const int64_t groups = depth / group_rows;
  const int64_t rows_per_byte = std::string_view(format) == "u8" ? 1 : 2;
  const float offset = signed_offset(codes_.type);
  const auto fits_f16 = [](float value) { return std::isfinite(value) && f16_to_f32(f32_to_f16(value)) == value; };
  const bool are_f16 = std::ranges::all_of(scale_.values, fits_f16) &&
                       std::ranges::all_of(zero_.values, [&](float zero) { return fits_f16(zero + offset); });
  const int64_t scales_offset = depth / rows_per_byte * kPanelColumns;
  const Panels panels(map,
                      {depth, scales_offset + groups * 2 * kPanelColumns * (are_f16 ? 2 : 4), scales_offset,
                       static_cast<int32_t>(group_rows), are_f16},
                      format);
  for (size_t column = 0; column < map.columns.size(); ++column) {
    const int64_t start = map.columns[column];
    if (start == kGap) continue;
    auto* target = panels.top_of<uint8_t>(column);
    for (int64_t row = 0; row < depth; row += rows_per_byte, target += kPanelColumns) {
      *target = code_at(codes_, start + map.rows[row]) |
                (rows_per_byte == 2 ? code_at(codes_, start + map.rows[row + 1]) << 4 : 0);
    }
    for (int64_t i = 0; i < 2 * groups; ++i) {
      const int64_t element = start + map.rows[i / 2 * group_rows];
      const float value = i % 2 ? zero_.at(element) + offset : scale_.at(element);
      if (are_f16) panels.top_of<uint16_t>(column, 1, scales_offset)[i * kPanelColumns] = f32_to_f16(value);
      if (!are_f16) panels.top_of<float>(column, 1, scales_offset)[i * kPanelColumns] = value;
    }
  }
  return panels.packed;
}

PackedWeights Weights::pack(const MatrixMap& map, std::initializer_list<std::string_view> formats,
                            bool may_scale_later) const {
  const auto allows = [&](std::string_view format) { return std::ranges::find(formats, format) != formats.end(); };
  const int64_t group = group_rows(map);
  if (has_codes()) {
    // Scales for every few codes would outweigh them.
    constexpr int64_t kSmallestGroup = 8;
    const bool is_nf4 = codes_.type == ElementType::nf4;
    const char* nibbles = is_nf4 ? "nf4" : "u4";
    if (group >= kSmallestGroup && bits_of(codes_.type) == 4 && group % 2 == 0 && allows(nibbles))
      return pack_codes(map, nibbles, group);
    if (group >= kSmallestGroup && !is_nf4 && allows("u8")) return pack_codes(map, "u8", group);
  } else if (codes_.type != ElementType::f32 && allows(name_of(codes_.type)) && is_finite()) {
    const bool scales_later = may_scale_later && group == std::ssize(map.rows) && codes_.size() > kFewWeights;
    if (scale_.values == Columns{1} || scales_later) {
      PackedWeights packed = pack_items<uint16_t>(map, codes_.bytes.data.get(), name_of(codes_.type));
      packed.scales.clear();
      for (const int64_t start : map.columns)
        packed.scales.push_back(scale_.at(std::max<int64_t>(start, 0) + map.rows[0]));
      return packed;
    }
  }
  return pack_items<float>(map, reals().data(), "f32");
}

std::optional<PackedWeights> Weights::pack_int8(const MatrixMap& map) const {
  constexpr int64_t kDeepestSum = INT32_MAX / (255 * 128);
  if (!is_integer(codes_.type) || group_rows(map) != std::ssize(map.rows) || std::ssize(map.rows) > kDeepestSum)
    return std::nullopt;
  WordPanels<int8_t> panels(map, "int8");
  for (size_t column = 0; column < map.columns.size(); ++column) {
    const int64_t start = map.columns[column];
    const int64_t first = std::max<int64_t>(start, 0) + map.rows[0];
    // Quantisers leave zero points such as 7.6e-6.
    const float zero = std::rint(zero_.at(first)) + signed_offset(codes_.type);
    if (std::fabs(zero_.at(first) - std::rint(zero_.at(first))) > 1e-4F || std::fabs(zero) > 512) return std::nullopt;
    int64_t sum = 0;
    for (size_t row = 0; start != kGap && row < map.rows.size(); ++row) {
      if (map.rows[row] == kGap) continue;
      const int weight = code_at(codes_, start + map.rows[row]) - static_cast<int>(zero);
      if (weight < INT8_MIN || weight > INT8_MAX) return std::nullopt;
      sum += panels.at(row, column) = static_cast<int8_t>(weight);
    }
    panels.packed.scales.push_back(scale_.at(first));
    panels.packed.sums.push_back(static_cast<float>(sum));
  }
  return panels.packed;
}

PackedWeights Weights::pack_i16(const MatrixMap& map) const {
  const std::vector<float> values = reals();
  WordPanels<int16_t> panels(map, "i16");
  for (size_t column = 0; column < map.columns.size(); ++column) {
    const int64_t start = map.columns[column];
    const auto weight = [&](size_t row) { return start == kGap ? 0.0 : values[start + map.rows[row]]; };
    double largest = 0;
    double squares = 0;
    for (size_t row = 0; row < map.rows.size(); ++row) {
      largest = std::max(largest, std::fabs(weight(row)));
      squares += weight(row) * weight(row);
    }
    const double step = std::max(largest / INT16_MAX, std::sqrt(squares) / i16_norm_limit(std::ssize(map.rows)));
    for (size_t row = 0; row < map.rows.size(); ++row) {
      // No weight becomes zero, which would turn an infinite input into NaN.
      if (weight(row) == 0) continue;
      panels.at(row, column) =
          static_cast<int16_t>(std::copysign(std::max(std::rint(std::fabs(weight(row)) / step), 1.0), weight(row)));
    }
    panels.packed.scales.push_back(static_cast<float>(step * kI16ColumnScale));
  }
  return panels.packed;
}

}  // namespace ovtrim::cpu
