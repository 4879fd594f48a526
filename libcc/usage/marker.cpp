#include "libcc/usage/marker.h"

#include <algorithm>

#include "libcc/usage/csv.h"

namespace ovtrim::cc {
namespace {

bool is_word_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

bool is_word(std::string_view text) { return !text.empty() && std::ranges::all_of(text, is_word_character); }

// Printable and short, whatever the file held.
std::string quoted(std::string_view text) {
  std::string shown(text.substr(0, 100));
  std::ranges::replace_if(shown, [](char c) { return static_cast<unsigned char>(c) < ' '; }, '?');
  return "'" + shown + "'";
}

// OV_CASE ( value, Type ) or OV_CASE2 ( ... ), of names, numbers and types alone: no calls, comments or statements.
bool is_openvino_case(std::string_view text) {
  const size_t open = text.find('(');
  const std::string_view macro = trimmed(text.substr(0, open));
  if ((macro != "OV_CASE" && macro != "OV_CASE2") || !text.ends_with(')')) return false;
  int depth = 0;
  for (size_t at = open + 1; at + 1 < text.size(); ++at) {
    const char c = text[at];
    if (c == '(') {
      const std::string_view before = trimmed(text.substr(0, at));
      const size_t cast = before.rfind("static_cast");
      const bool ends_cast = cast != std::string_view::npos && before.find('>', cast) == before.size() - 1;
      if (!before.ends_with("sizeof") && !before.ends_with("decltype") && !ends_cast) return false;
      ++depth;
    } else if (c == ')') {
      if (--depth < 0) return false;
    } else if (!is_word_character(c) && !std::string_view(" ,:<>.-").contains(c)) {
      return false;
    }
  }
  return depth == 0;
}

}  // namespace

bool is_marker_domain(std::string_view domain) {
  return domain.starts_with("SIMPLE_") || domain.starts_with("SWITCH_") || domain.starts_with("FACTORY_") ||
         domain.starts_with("TYPE_LIST_");
}

std::optional<Marker> marker_of(const Region& region) {
  const std::string_view domain = region.domain;
  if (!is_marker_domain(domain)) return std::nullopt;
  const bool is_type_list = domain.starts_with("TYPE_LIST_");
  if (is_type_list && region.name.empty()) return std::nullopt;

  const auto word = [&](std::string_view text) {
    if (!is_word(text)) region.fail(quoted(text) + " is not an identifier, so it cannot go into the header");
    return text;
  };
  const auto expect = [&](bool holds, const char* form) {
    if (!holds)
      region.fail("expected " + std::string(form) + " after " + quoted(domain) + ", not " + quoted(region.name));
  };
  const std::string_view module = word(is_type_list ? domain : domain.substr(domain.find('_') + 1));
  if (module[0] >= '0' && module[0] <= '9') region.fail("the module " + quoted(module) + " is not an identifier");
  expect(!region.name.empty(), "a name");
  if (domain.starts_with("SIMPLE_")) return Marker{Marker::kScope, module, word(region.name)};

  const std::vector<std::string_view> pieces = split(region.name, '$');
  if (is_type_list) {
    expect(pieces.size() == 2, "REGION$TYPE");
    return Marker{Marker::kType, module, word(pieces[0]), word(pieces[1])};
  }
  if (domain.starts_with("SWITCH_")) {
    expect(pieces.size() >= 2, "FUNCTION$CASE");
    if (!is_word(pieces[1]) && !is_openvino_case(pieces[1])) {
      region.fail(quoted(pieces[1]) + " is neither an identifier nor a plain OV_CASE, so it cannot go into the header");
    }
    return Marker{Marker::kCase, module, word(pieces[0]), pieces[1]};
  }
  if (pieces[0] == "REG") {
    expect(pieces.size() >= 4, "REG$FACTORY$KEY$IMPLEMENTATION");
    return Marker{Marker::kRegistration, module, pieces[1], pieces[2], pieces[3].empty() ? "" : word(pieces[3])};
  }
  if (pieces[0] != "CREATE") return std::nullopt;
  expect(pieces.size() >= 3, "CREATE$FACTORY$KEY");
  return Marker{Marker::kCreation, module, pieces[1], pieces[2]};
}

}  // namespace ovtrim::cc
