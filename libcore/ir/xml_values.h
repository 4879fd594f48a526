// Turns the text of XML attributes into values, whatever the locale.
#pragma once

#include <pugixml.hpp>

#include "libcore/graph/graph.h"

namespace ovtrim::ir {

bool equal_in_any_case(std::string_view a, std::string_view b);

// These fail if the attribute is missing or malformed.
int64_t integer_of(pugi::xml_node element, const char* name);
double real_of(pugi::xml_node element, const char* name);

// A comma-separated set of tensor names.
std::vector<std::string> names_of(pugi::xml_attribute attribute);

// The element's text, if it has any, becomes an attribute without a name.
Annotation annotation_of(pugi::xml_node element);

// Sets the attributes that a <data> element has.
class AttributeReader final : public AttributeVisitor {
 public:
  AttributeReader(pugi::xml_node data, int version) : AttributeVisitor(version), data_(data) {}

  void operator()(const char* name, bool& value) override;
  void operator()(const char* name, int64_t& value) override;
  void operator()(const char* name, uint64_t& value) override;
  void operator()(const char* name, float& value) override;
  void operator()(const char* name, double& value) override;
  void operator()(const char* name, ElementType& value) override;
  void operator()(const char* name, PartialShape& value) override;
  void operator()(const char* name, std::string& value) override;
  void operator()(const char* name, std::vector<int64_t>& values) override;
  void operator()(const char* name, std::vector<float>& values) override;
  void choose(const char* name, int& index, std::span<const char* const> spellings) override;

 private:
  pugi::xml_node data_;
};

}  // namespace ovtrim::ir
