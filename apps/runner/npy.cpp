#include "apps/runner/npy.h"

#include <bit>
#include <charconv>
#include <cstring>

#include "libcore/base/convert.h"

namespace ovtrim {
namespace {

static_assert(std::endian::native == std::endian::little);

using enum ElementType;

constexpr std::string_view kMagic = "\x93NUMPY";

struct TypeCode {
  char code[3];
  ElementType type;
};
constexpr TypeCode kTypeCodes[] = {{"b1", boolean}, {"f2", f16}, {"f4", f32}, {"f8", f64}, {"i1", i8},  {"i2", i16},
                                   {"i4", i32},     {"i8", i64}, {"u1", u8},  {"u2", u16}, {"u4", u32}, {"u8", u64}};

const char* code_of(ElementType type) {
  for (const TypeCode& entry : kTypeCodes) {
    if (entry.type == type) return entry.code;
  }
  return nullptr;
}

ElementType type_of(std::string_view code) {
  for (const TypeCode& entry : kTypeCodes) {
    if (code == entry.code) return entry.type;
  }
  fail("its elements are not plain numbers; save an array of floats, integers or booleans");
}

[[noreturn]] void fail_on_header() { fail("its .npy header is damaged; save it again with numpy.save"); }

std::string_view skip(std::string_view text, const char* characters) {
  text.remove_prefix(std::min(text.find_first_not_of(characters), text.size()));
  return text;
}

// The header is a Python dictionary. Gives all that follows a key's colon.
std::string_view value_of(std::string_view header, std::string_view key) {
  const size_t position = header.find(key);
  if (position == std::string_view::npos) fail_on_header();
  return skip(header.substr(position + key.size()), "'\": ");
}

Shape parse_shape(std::string_view tuple) {
  Shape shape;
  // Python 2 wrote long integers with an L.
  for (tuple = skip(tuple, "( "); !tuple.starts_with(')'); tuple = skip(tuple, "L, ")) {
    int64_t size = -1;
    const char* end = std::from_chars(tuple.begin(), tuple.end(), size).ptr;
    if (size < 0) fail_on_header();
    shape.push_back(size);
    tuple.remove_prefix(end - tuple.begin());
  }
  return shape;
}

SharedBytes rearranged(const Constant& array, bool swaps_bytes, bool column_major) {
  std::byte* target = nullptr;
  SharedBytes result = SharedBytes::allocate(array.bytes.size, target);
  const int width = bits_of(array.type) / 8;
  const Shape strides = strides_of(array.shape);
  const std::byte* source = array.bytes.data.get();
  for (int64_t index = 0, count = array.size(); index < count; ++index, source += width) {
    int64_t position = column_major ? 0 : index;
    for (int64_t axis = 0, rest = index; column_major && axis < strides.size(); rest /= array.shape[axis++]) {
      position += rest % array.shape[axis] * strides[axis];
    }
    for (int byte = 0; byte < width; ++byte) {
      target[position * width + byte] = source[swaps_bytes ? width - 1 - byte : byte];
    }
  }
  return result;
}

}  // namespace

Constant parse_npy(const SharedBytes& file) {
  const std::string_view contents(reinterpret_cast<const char*>(file.data.get()), file.size);
  OVTRIM_CHECK(!contents.starts_with("PK"), "it is an archive of arrays; save each input with numpy.save, not savez");
  OVTRIM_CHECK(contents.size() >= 12 && contents.starts_with(kMagic),
               "it is not a .npy file; write it with numpy.save");
  const int version = contents[kMagic.size()];
  OVTRIM_CHECK(version >= 1 && version <= 3, "version %d of the .npy format is unknown", version);

  const int64_t length_bytes = version == 1 ? 2 : 4;
  const int64_t header_start = std::ssize(kMagic) + 2 + length_bytes;
  uint32_t header_bytes = 0;
  std::memcpy(&header_bytes, &contents[header_start - length_bytes], length_bytes);
  const int64_t data_start = header_start + header_bytes;
  if (data_start > file.size) fail_on_header();
  const std::string_view header = contents.substr(header_start, header_bytes);

  const std::string_view description = value_of(header, "descr");
  const std::string_view code = skip(description, "<>=|");
  Constant array{type_of(code.substr(0, code.find_first_of("'\""))), parse_shape(value_of(header, "shape"))};
  const int64_t bytes = bytes_of(array.type, array.size());
  OVTRIM_CHECK(bytes <= file.size - data_start, "it is cut short: %s %s takes %ld bytes, and it holds %ld",
               name_of(array.type), to_string(array.shape).c_str(), bytes, file.size - data_start);
  array.bytes = file.slice(data_start, bytes);

  const bool swaps_bytes = description.starts_with('>');
  const bool column_major = value_of(header, "fortran_order").starts_with("True");
  const bool aligned = reinterpret_cast<uintptr_t>(array.bytes.data.get()) % (bits_of(array.type) / 8) == 0;
  if (bytes > 0 && (swaps_bytes || column_major || !aligned))
    array.bytes = rearranged(array, swaps_bytes, column_major);
  return array;
}

void write_npy(OutputFile& file, const Tensor& tensor) {
  Tensor stored = tensor;
  Storage widened;
  if (!code_of(tensor.type)) {
    stored.type = is_real(tensor.type) ? f32 : is_signed(tensor.type) ? i8 : u8;
    stored.data = widened.reserve(stored.bytes());
    convert_elements(tensor.type, tensor.data, stored.type, stored.data, tensor.size());
  }
  std::string header = text("{'descr': '%c%s', 'fortran_order': False, 'shape': (",
                            bits_of(stored.type) == 8 ? '|' : '<', code_of(stored.type));
  for (const int64_t size : stored.shape) header += text("%ld, ", size);
  header += "), }";
  constexpr int64_t kHeaderStart = 10;
  const auto header_bytes = static_cast<uint16_t>(round_up(kHeaderStart + std::ssize(header) + 1, 64) - kHeaderStart);
  header.resize(header_bytes, ' ');
  header.back() = '\n';

  const uint8_t version[] = {1, 0};
  file.write(kMagic);
  file.write(version, sizeof(version));
  file.write(&header_bytes, sizeof(header_bytes));
  file.write(header);
  file.write(stored.data, stored.bytes());
}

}  // namespace ovtrim
