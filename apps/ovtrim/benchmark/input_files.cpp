#include "apps/ovtrim/benchmark/input_files.h"

#include <cstring>

#include "apps/library/loader.h"
#include "apps/runner/inputs.h"
#include "libcore/base/file.h"

namespace ovtrim::benchmark {
namespace {

Shape exact(const PartialShape& shape) {
  OVTRIM_CHECK(shape.is_static(), "the input's shape is %s; give its sizes with -data_shape", to_string(shape).c_str());
  return shape.to_shape();
}

Constant raw_elements(const SharedBytes& file, ElementType type, const Shape& shape) {
  const int64_t bytes = bytes_of(type, element_count(shape));
  if (file.size == bytes) return {type, shape, file};
  OVTRIM_CHECK(!shape.empty() && file.size * shape[0] == bytes, "it has %ld bytes, and %s %s takes %ld", file.size,
               name_of(type), to_string(shape).c_str(), bytes);
  std::byte* target = nullptr;
  Constant batch{type, shape, SharedBytes::allocate(bytes, target)};
  for (int64_t offset = 0; offset < bytes; offset += file.size)
    std::memcpy(target + offset, file.data.get(), file.size);
  return batch;
}

template <class T>
int64_t field(const SharedBytes& file, int offset) {
  T value{};
  std::memcpy(&value, file.data.get() + offset, sizeof value);
  return value;
}

// The nearest pixels, in the file's own order of channels: blue, green, red.
Constant bitmap(const SharedBytes& file, const Shape& shape, const std::string& layout) {
  constexpr int64_t kHeaderBytes = 54;
  OVTRIM_CHECK(file.size >= kHeaderBytes && std::memcmp(file.data.get(), "BM", 2) == 0 &&
                   field<uint16_t>(file, 28) == 24 && field<uint32_t>(file, 30) == 0,
               "it is not an uncompressed 24-bit bitmap; save it as one, or as a .npy");
  const int64_t start = field<uint32_t>(file, 10);
  const int64_t width = field<int32_t>(file, 18);
  const int64_t height = std::abs(field<int32_t>(file, 22));
  const bool is_top_down = field<int32_t>(file, 22) < 0;
  const int64_t row_bytes = round_up(3 * width, 4);
  OVTRIM_CHECK(width > 0 && height > 0 && height <= (file.size - start) / row_bytes, "the bitmap is cut short");
  OVTRIM_CHECK(
      std::ranges::all_of(std::string_view("HWC"), [&](char axis) { return layout.find(axis) < layout.size(); }),
      "the input is not an image; name its axes with -layout, as in -layout '[NCHW]'");

  const Shape strides = strides_of(shape);
  const auto scaled = [&](int64_t element, char letter, int64_t extent) {
    const auto axis = static_cast<int64_t>(layout.find(letter));
    return element / strides[axis] % shape[axis] * extent / shape[axis];
  };
  std::byte* target = nullptr;
  Constant image{ElementType::u8, shape, SharedBytes::allocate(element_count(shape), target)};
  for (int64_t i = 0; i < image.bytes.size; ++i) {
    const int64_t row = is_top_down ? scaled(i, 'H', height) : height - 1 - scaled(i, 'H', height);
    target[i] = file.data.get()[start + row * row_bytes + 3 * scaled(i, 'W', width) + scaled(i, 'C', 3)];
  }
  return image;
}

}  // namespace

bool is_input_file(const std::string& path) {
  return path.ends_with(".npy") || path.ends_with(".bin") || path.ends_with(".bmp");
}

Constant read_input_file(const Program& program, int index, const std::string& path, const PartialShape& shape,
                         const std::string& layout) try {
  const ElementType type = program.inputs()[index].type;
  if (path.ends_with(".bin")) return raw_elements(map_file(path), type, exact(shape));
  if (path.ends_with(".bmp")) return bitmap(map_file(path), exact(shape), layout).converted(type);
  Constant array = read_input(program, index, path);
  OVTRIM_CHECK(shape.contains(array.shape), "its shape is %s, and the flags ask for %s", to_string(array.shape).c_str(),
               to_string(shape).c_str());
  return array;
} catch (const Error& error) {
  fail_in_file(path, error);
}

Constant image_info(const PartialShape& shape, const PartialShape& image, const std::string& image_layout) {
  const Shape rows = exact(shape);
  OVTRIM_CHECK(!rows.empty() && rows.back() >= 2 && image_layout.find('H') < image_layout.size(),
               "-i: image_info does not fit the shape %s", to_string(rows).c_str());
  std::vector<int64_t> values(element_count(rows), 1);
  for (size_t row = 0; row < values.size(); row += rows.back()) {
    values[row] = exact(image)[static_cast<int64_t>(image_layout.find('H'))];
    values[row + 1] = exact(image)[static_cast<int64_t>(image_layout.find('W'))];
  }
  return Constant::of(rows, values);
}

}  // namespace ovtrim::benchmark
