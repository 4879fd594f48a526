#include "libcore/passes/options.h"

#include <strings.h>

#include <charconv>
#include <cmath>

namespace ovtrim {
namespace {

struct NamedItem {
  std::string name, value;
};

std::vector<NamedItem> named_items(std::string_view spelling) {
  if (!spelling.contains('[')) return {{"", std::string(spelling)}};
  std::vector<NamedItem> items;
  for (std::string_view rest = spelling; !rest.empty();) {
    // A name may hold brackets of its own, so an item ends only at a bracket before a comma or the end.
    size_t close = rest.find("],");
    if (close == std::string_view::npos) close = rest.find_last_not_of(' ');
    const size_t open = rest.rfind('[', close);
    OVTRIM_CHECK(open != std::string_view::npos && rest[close] == ']',
                 "cannot read '%s': write [...], or NAME[...],NAME[...] for several inputs",
                 std::string(spelling).c_str());
    items.push_back({std::string(rest.substr(0, open)), std::string(rest.substr(open + 1, close - open - 1))});
    rest.remove_prefix(std::min(rest.find_first_not_of(", ", close + 1), rest.size()));
  }
  return items;
}

std::vector<std::string> split(const std::string& list, char separator) {
  std::vector<std::string> items(1);
  for (const char letter : list) {
    if (letter == separator) items.emplace_back();
    if (letter != separator && letter != ' ') items.back() += letter;
  }
  return items;
}

std::vector<float> parse_reals(const std::string& list) {
  std::vector<float> reals;
  for (const std::string& item : split(list, ',')) {
    const char* end = item.data() + item.size();
    const auto [stop, error] = std::from_chars(item.data(), end, reals.emplace_back());
    OVTRIM_CHECK(error == std::errc() && stop == end && std::isfinite(reals.back()),
                 "'%s' is no list of numbers such as 123.7,116.3,103.5", list.c_str());
  }
  return reals;
}

void check(const PrecisionConversion& conversion) {
  const auto [from, to] = conversion;
  const bool is_usable = bits_of(to) >= (is_real(to) ? 16 : 8) && (is_real(to) || is_integer(to));
  const bool is_quantised = is_integer(from) && bits_of(from) < 32;
  const bool keeps_meaning = from == ElementType::boolean || is_quantised ||
                             (is_real(from) ? is_real(to) : is_integer(from) && is_integer(to));
  OVTRIM_CHECK(
      is_usable && keeps_meaning,
      "cannot convert %s to %s: reals become f16, bf16, f32 or f64, integers become integers of 8 bits or more, "
      "and booleans and quantised integers become either",
      name_of(from), name_of(to));
}

}  // namespace

std::vector<InputShape> parse_input_shapes(std::string_view spelling) {
  std::vector<InputShape> shapes;
  for (const auto& [name, shape] : named_items(spelling)) shapes.push_back({name, parse_partial_shape(shape)});
  return shapes;
}

int64_t parse_byte_count(const std::string& spelling) {
  struct Unit {
    const char* name;
    double bytes;
  };
  static constexpr Unit kUnits[] = {{"", 1},     {"B", 1},        {"KB", 1e3},     {"MB", 1e6},
                                    {"GB", 1e9}, {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}};
  if (strcasecmp(spelling.c_str(), "unlimited") == 0) return kUnlimitedBytes;
  double number = 0;
  auto [rest, error] =
      std::from_chars(spelling.data(), spelling.data() + spelling.size(), number, std::chars_format::fixed);
  if (*rest == ' ') ++rest;
  for (const auto [name, bytes] : kUnits) {
    const bool is_count =
        error == std::errc() && number >= 0 && std::isfinite(number) && (bytes > 1 || number == std::floor(number));
    if (is_count && strcasecmp(rest, name) == 0) {
      return number * bytes < 0x1p62 ? static_cast<int64_t>(number * bytes) : kUnlimitedBytes;
    }
  }
  fail("'%s' is no number of bytes: write 0, 1024, 4KiB, 1MB or unlimited", spelling.c_str());
}

ElementType parse_element_type(const std::string& spelling) {
  std::string name = spelling;
  for (char& letter : name) letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  if (name.starts_with("fp")) name.erase(1, 1);
  const auto type = element_type_named(name);
  OVTRIM_CHECK(type && type != ElementType::dynamic && type != ElementType::string,
               "'%s' is no element type such as f32, f16, i64, i32, u8 or boolean", spelling.c_str());
  return *type;
}

std::vector<PrecisionConversion> parse_conversions(const std::string& spelling) {
  std::vector<PrecisionConversion> conversions;
  for (const std::string& item : split(spelling, ',')) {
    const std::vector<std::string> types = split(item, ':');
    OVTRIM_CHECK(types.size() == 2, "'%s' is no conversion: write FROM:TO, as in i64:i32", item.c_str());
    check(conversions.emplace_back(PrecisionConversion{parse_element_type(types[0]), parse_element_type(types[1])}));
  }
  return conversions;
}

Preprocessing& preprocessing_of(PassOptions& options, const std::string& input) {
  const auto found = std::ranges::find(options.preprocessing, input, &Preprocessing::input);
  if (found != options.preprocessing.end()) return *found;
  options.preprocessing.emplace_back().input = input;
  return options.preprocessing.back();
}

void set_input_type(PassOptions& options, const std::string& spelling) {
  for (const auto& [input, name] : named_items(spelling)) {
    const ElementType type = preprocessing_of(options, input).type = parse_element_type(name);
    OVTRIM_CHECK(bits_of(type) >= 8, "an input cannot be %s, which is narrower than a byte", name_of(type));
  }
}

void set_input_layout(PassOptions& options, const std::string& spelling) {
  for (auto [input, layouts] : named_items(spelling)) {
    for (char& letter : layouts)
      letter = letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
    std::erase(layouts, ',');
    const std::vector<std::string> both = split(layouts, ':');
    const auto is_axis = [](char letter) { return (letter >= 'A' && letter <= 'Z') || letter == ':'; };
    OVTRIM_CHECK(both.size() <= 2 && !both[0].empty() && std::ranges::all_of(layouts, is_axis),
                 "'%s' is no layout: write NHWC, or NHWC:NCHW to name the model's own too", spelling.c_str());
    Preprocessing& steps = preprocessing_of(options, input);
    steps.layout = both[0];
    steps.model_layout = both.size() > 1 ? both[1] : "";
  }
}

void set_mean(PassOptions& options, const std::string& spelling) {
  for (const auto& [input, list] : named_items(spelling)) preprocessing_of(options, input).mean = parse_reals(list);
}

void set_scale(PassOptions& options, const std::string& spelling) {
  for (const auto& [input, list] : named_items(spelling)) {
    const std::vector<float>& scale = preprocessing_of(options, input).scale = parse_reals(list);
    OVTRIM_CHECK(std::ranges::count(scale, 0.0F) == 0, "the input is divided by the scale, which cannot be 0");
  }
}

}  // namespace ovtrim
