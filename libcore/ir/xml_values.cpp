#include "libcore/ir/xml_values.h"

#include <charconv>

#include "libcore/ir/limits.h"

namespace ovtrim::ir {
namespace {

[[noreturn]] void reject(pugi::xml_attribute attribute, const char* expected) {
  fail("the attribute %s=\"%.100s\" must be %s", attribute.name(), attribute.value(), expected);
}

pugi::xml_attribute required(pugi::xml_node element, const char* name) {
  const pugi::xml_attribute attribute = element.attribute(name);
  OVTRIM_CHECK(attribute, "<%s> lacks the attribute '%s'", element.name(), name);
  return attribute;
}

std::string_view bare_number(std::string_view item) {
  while (item.starts_with(' ') || item.starts_with('+')) item.remove_prefix(1);
  while (item.ends_with(' ')) item.remove_suffix(1);
  return item;
}

template <class T>
bool parse_whole(std::string_view item, T& value) {
  const auto [end, error] = std::from_chars(item.data(), item.data() + item.size(), value);
  return error == std::errc() && end == item.data() + item.size();
}

int64_t parse_integer(std::string_view item, pugi::xml_attribute source) {
  item = bare_number(item);
  // The Model Optimizer printed some integers as Python floats.
  if (item.ends_with(".0")) item.remove_suffix(2);
  if (int64_t value = 0; parse_whole(item, value)) return value;
  // OpenVINO holds some attributes in size_t, and prints a negative one as a huge number.
  if (uint64_t value = 0; parse_whole(item, value)) return static_cast<int64_t>(value);
  reject(source, "made of 64-bit integers");
}

double parse_real(std::string_view item, pugi::xml_attribute source) {
  double value = 0;
  if (!parse_whole(bare_number(item), value)) reject(source, "made of numbers");
  return value;
}

template <class T, class Parsed>
void read_list(pugi::xml_attribute attribute, Parsed (*parse)(std::string_view, pugi::xml_attribute),
               std::vector<T>& values) {
  if (!attribute) return;
  values.clear();
  for (std::string_view rest = bare_number(attribute.value()); !rest.empty();) {
    const std::string_view item = rest.substr(0, rest.find(','));
    values.push_back(static_cast<T>(parse(item, attribute)));
    rest.remove_prefix(std::min(item.size() + 1, rest.size()));
  }
}

Annotation copy_element(pugi::xml_node element, int depth) {
  OVTRIM_CHECK(depth <= kMaxMetadataDepth, "metadata is nested more than %d deep, which is the limit",
               kMaxMetadataDepth);
  Annotation copy{element.name()};
  for (const pugi::xml_attribute attribute : element.attributes()) {
    copy.attributes.emplace_back(attribute.name(), attribute.value());
  }
  if (*element.child_value()) copy.attributes.emplace_back("", element.child_value());
  for (const pugi::xml_node child : element) {
    if (child.type() == pugi::node_element) copy.children.push_back(copy_element(child, depth + 1));
  }
  return copy;
}

}  // namespace

bool equal_in_any_case(std::string_view a, std::string_view b) {
  const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; };
  return std::ranges::equal(a, b, {}, lower, lower);
}

int64_t integer_of(pugi::xml_node element, const char* name) {
  const pugi::xml_attribute attribute = required(element, name);
  return parse_integer(attribute.value(), attribute);
}

double real_of(pugi::xml_node element, const char* name) {
  const pugi::xml_attribute attribute = required(element, name);
  return parse_real(attribute.value(), attribute);
}

std::vector<std::string> names_of(pugi::xml_attribute attribute) {
  std::vector<std::string> names;
  std::string name;
  for (const char* c = attribute.value(); *c; ++c) {
    if (c[0] == '\\' && c[1] == ',') {
      name += *++c;
    } else if (*c != ',') {
      name += *c;
    } else if (!name.empty()) {
      names.push_back(std::exchange(name, {}));
    }
  }
  if (!name.empty()) names.push_back(std::move(name));
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

Annotation annotation_of(pugi::xml_node element) { return copy_element(element, 1); }

void AttributeReader::operator()(const char* name, bool& value) {
  const std::string_view spelling = data_.attribute(name).value();
  if (spelling == "1" || equal_in_any_case(spelling, "true")) value = true;
  if (spelling == "0" || equal_in_any_case(spelling, "false")) value = false;
}

void AttributeReader::operator()(const char* name, int64_t& value) {
  if (*data_.attribute(name).value()) value = integer_of(data_, name);
}

void AttributeReader::operator()(const char* name, uint64_t& value) {
  if (*data_.attribute(name).value()) value = static_cast<uint64_t>(integer_of(data_, name));
}

void AttributeReader::operator()(const char* name, float& value) {
  if (data_.attribute(name)) value = static_cast<float>(real_of(data_, name));
}

void AttributeReader::operator()(const char* name, double& value) {
  if (data_.attribute(name)) value = real_of(data_, name);
}

void AttributeReader::operator()(const char* name, ElementType& value) {
  const pugi::xml_attribute attribute = data_.attribute(name);
  if (!attribute) return;
  const std::string_view spelling = attribute.value();
  const std::optional<ElementType> type = element_type_named(spelling == "undefined" ? "dynamic" : spelling);
  if (!type) reject(attribute, "an element type such as f32 or i64");
  value = *type;
}

void AttributeReader::operator()(const char* name, PartialShape& value) {
  if (const pugi::xml_attribute attribute = data_.attribute(name)) value = parse_partial_shape(attribute.value());
}

void AttributeReader::operator()(const char* name, std::string& value) {
  if (const pugi::xml_attribute attribute = data_.attribute(name)) value = attribute.value();
}

void AttributeReader::operator()(const char* name, std::vector<int64_t>& values) {
  read_list(data_.attribute(name), parse_integer, values);
}

void AttributeReader::operator()(const char* name, std::vector<float>& values) {
  read_list(data_.attribute(name), parse_real, values);
}

void AttributeReader::choose(const char* name, int& index, std::span<const char* const> spellings) {
  const pugi::xml_attribute attribute = data_.attribute(name);
  if (!attribute) return;
  std::string choices;
  for (index = 0; index < std::ssize(spellings); ++index) {
    if (equal_in_any_case(attribute.value(), spellings[index])) return;
    (choices += index ? ", " : "one of ") += spellings[index];
  }
  reject(attribute, choices.c_str());
}

}  // namespace ovtrim::ir
