// Turns values into XML text, whatever the locale.
#pragma once

#include <string>
#include <string_view>

#include "libcore/base/file.h"
#include "libcore/graph/graph.h"

namespace ovtrim::ir {

// Streams elements to a file, or without one only counts their bytes.
class XmlOutput {
 public:
  explicit XmlOutput(OutputFile* file) : file_(file) {}

  // `tag` must stay valid until its end().
  XmlOutput& begin(std::string_view tag);
  XmlOutput& attribute(std::string_view name, std::string_view value);
  XmlOutput& attribute(std::string_view name, int64_t value) { return attribute(name, std::to_string(value)); }
  XmlOutput& content(std::string_view characters);
  void end();
  void new_line();
  void write(const Annotation& element);

  // Gives the size of the whole text.
  int64_t flush();

 private:
  void finish_start_tag();
  void append_escaped(std::string_view characters, bool in_attribute);

  OutputFile* file_;
  std::string pending_;
  int64_t flushed_ = 0;
  std::vector<std::string_view> open_tags_;
  bool is_in_start_tag_ = false;
};

// Writes an op's attributes as a <data> element, which it begins with the first of them.
class AttributeWriter final : public AttributeVisitor {
 public:
  AttributeWriter(XmlOutput& xml, int version) : AttributeVisitor(version), xml_(xml) {}

  void operator()(const char* name, bool& value) override { write(name, value ? "true" : "false"); }
  void operator()(const char* name, int64_t& value) override { write(name, std::to_string(value)); }
  void operator()(const char* name, uint64_t& value) override { write(name, std::to_string(value)); }
  void operator()(const char* name, float& value) override;
  void operator()(const char* name, double& value) override;
  void operator()(const char* name, ElementType& value) override { write(name, name_of(value)); }
  void operator()(const char* name, PartialShape& value) override;
  void operator()(const char* name, std::string& value) override { write(name, value); }
  void operator()(const char* name, std::vector<int64_t>& values) override;
  void operator()(const char* name, std::vector<float>& values) override;
  void choose(const char* name, int& index, std::span<const char* const> spellings) override {
    write(name, spellings[index]);
  }

  void write(const char* name, std::string_view value);
  void finish();

 private:
  XmlOutput& xml_;
  bool has_begun_ = false;
};

}  // namespace ovtrim::ir
