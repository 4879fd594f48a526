#include "libcore/ir/xml_output.h"

#include <charconv>

namespace ovtrim::ir {
namespace {

// The shortest text that reads back as the same number.
template <class T>
std::string spell(T value) {
  char digits[32];
  return {digits, std::to_chars(digits, std::end(digits), value).ptr};
}

template <class T>
std::string spell_list(const std::vector<T>& values) {
  std::string list;
  for (const T value : values) (list += list.empty() ? "" : ",") += spell(value);
  return list;
}

}  // namespace

XmlOutput& XmlOutput::begin(std::string_view tag) {
  finish_start_tag();
  (pending_ += '<') += tag;
  open_tags_.push_back(tag);
  is_in_start_tag_ = true;
  return *this;
}

XmlOutput& XmlOutput::attribute(std::string_view name, std::string_view value) {
  ((pending_ += ' ') += name) += "=\"";
  append_escaped(value, true);
  pending_ += '"';
  return *this;
}

XmlOutput& XmlOutput::content(std::string_view characters) {
  finish_start_tag();
  append_escaped(characters, false);
  return *this;
}

void XmlOutput::end() {
  if (std::exchange(is_in_start_tag_, false)) {
    pending_ += "/>";
  } else {
    ((pending_ += "</") += open_tags_.back()) += '>';
  }
  open_tags_.pop_back();
}

void XmlOutput::new_line() {
  constexpr size_t kWorthAWrite = 64 << 10;
  finish_start_tag();
  pending_ += '\n';
  if (pending_.size() >= kWorthAWrite) flush();
}

void XmlOutput::write(const Annotation& element) {
  begin(element.tag);
  for (const auto& [name, value] : element.attributes) name.empty() ? content(value) : attribute(name, value);
  for (const Annotation& child : element.children) write(child);
  end();
}

int64_t XmlOutput::flush() {
  if (file_) file_->write(pending_);
  flushed_ += std::ssize(pending_);
  pending_.clear();
  return flushed_;
}

void XmlOutput::finish_start_tag() {
  if (std::exchange(is_in_start_tag_, false)) pending_ += '>';
}

void XmlOutput::append_escaped(std::string_view characters, bool in_attribute) {
  for (const char c : characters) {
    switch (c) {
      case '&': pending_ += "&amp;"; break;
      case '<': pending_ += "&lt;"; break;
      case '>': pending_ += "&gt;"; break;
      case '\r': pending_ += "&#13;"; break;
      case '"':
      case '\n':
      case '\t': pending_ += in_attribute ? text("&#%d;", c) : std::string{c}; break;
      default: pending_ += c;
    }
  }
}

void AttributeWriter::operator()(const char* name, float& value) { write(name, spell(value)); }
void AttributeWriter::operator()(const char* name, double& value) { write(name, spell(value)); }
void AttributeWriter::operator()(const char* name, std::vector<int64_t>& values) { write(name, spell_list(values)); }
void AttributeWriter::operator()(const char* name, std::vector<float>& values) { write(name, spell_list(values)); }

void AttributeWriter::operator()(const char* name, PartialShape& value) {
  const std::string bracketed = to_string(value);
  write(name, std::string_view(bracketed).substr(1, bracketed.size() - 2));
}

void AttributeWriter::write(const char* name, std::string_view value) {
  if (!std::exchange(has_begun_, true)) xml_.begin("data");
  xml_.attribute(name, value);
}

void AttributeWriter::finish() {
  if (has_begun_) xml_.end();
}

}  // namespace ovtrim::ir
