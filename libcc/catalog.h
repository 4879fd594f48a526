// The list of all regions in a COLLECT build, by which usage files from another version are told. Each marker adds
// itself when the program starts; other builds hold none of this.
#pragma once

#include <cstddef>
#include <string_view>

namespace ovtrim::cc {

struct CatalogEntry {
  CatalogEntry(const char* domain, const char* name) noexcept;

  const char* domain;
  const char* name;
  const CatalogEntry* next;
};

const CatalogEntry* first_in_catalog();

template <size_t Size>
struct Literal {
  consteval Literal(const char (&literal)[Size]) {
    for (size_t i = 0; i < Size; ++i) text[i] = literal[i];
  }
  char text[Size] = {};
};

template <Literal Domain, Literal Name>
inline const CatalogEntry kCatalogEntry(Domain.text, Name.text);

template <Literal Domain, Literal Name>
constexpr std::string_view catalogued() {
  static_cast<void>(&kCatalogEntry<Domain, Name>);
  return Name.text;
}

}  // namespace ovtrim::cc
