#include "libcore/passes/rewriting/named_attributes.h"

#include <strings.h>

namespace ovtrim::passes {
namespace {

class AttributeEditor final : public AttributeVisitor {
 public:
  AttributeEditor(Node& node, std::string_view name, int64_t number = 0, std::string_view spelling = {})
      : AttributeVisitor(node.version()), name_(name), number_(number), spelling_(spelling) {
    node.op().definition->bind(node.attribute_bytes().data(), *this);
  }

  ElementType* type = nullptr;

  void operator()(const char* name, ElementType& value) override {
    if (name == name_) type = &value;
  }
  void operator()(const char* name, int64_t& value) override {
    if (name == name_) value = number_;
  }
  void operator()(const char* name, uint64_t& value) override {
    if (name == name_) value = number_;
  }
  void choose(const char* name, int& index, std::span<const char* const> spellings) override {
    for (int i = 0; i < std::ssize(spellings) && name == name_; ++i) {
      if (strcasecmp(spellings[i], spelling_.c_str()) == 0) index = i;
    }
  }
  void operator()(const char*, bool&) override {}
  void operator()(const char*, float&) override {}
  void operator()(const char*, double&) override {}
  void operator()(const char*, PartialShape&) override {}
  void operator()(const char*, std::string&) override {}
  void operator()(const char*, std::vector<int64_t>&) override {}
  void operator()(const char*, std::vector<float>&) override {}

 private:
  std::string_view name_;
  int64_t number_;
  std::string spelling_;
};

}  // namespace

ElementType* type_attribute(Node& node, std::string_view name) { return AttributeEditor(node, name).type; }

void set_attribute(Node& node, std::string_view name, int64_t number) {
  const AttributeEditor editor(node, name, number);
}

void set_attribute(Node& node, std::string_view name, std::string_view spelling) {
  const AttributeEditor editor(node, name, 0, spelling);
}

}  // namespace ovtrim::passes
