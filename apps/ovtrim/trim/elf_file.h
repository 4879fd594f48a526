#pragma once

#include <elf.h>

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "libcore/base/memory.h"

namespace ovtrim::cli {

// A 64-bit little-endian ELF file that the linker has just written.
class ElfFile {
 public:
  explicit ElfFile(const std::string& path);

  int64_t size() const { return bytes_.size; }
  std::span<const Elf64_Shdr> sections() const;
  std::string_view name_of(const Elf64_Shdr& section) const;
  // The zero-terminated text at `offset` in a section, or nothing.
  std::string_view text_at(size_t section, uint64_t offset) const;

  template <class T>
  std::span<const T> contents_of(const Elf64_Shdr& section) const {
    return {reinterpret_cast<const T*>(at(section.sh_offset, section.sh_size)), section.sh_size / sizeof(T)};
  }

  // The highest version that it needs of those named `prefix` and a number: "2.34" for "GLIBC_". Empty if none.
  std::string needed_version(std::string_view prefix) const;
  std::vector<std::string> needed_libraries() const;
  std::vector<std::string> exported_symbols() const { return dynamic_symbols(true); }
  bool imports(std::string_view symbol) const;

 private:
  std::vector<std::string> dynamic_symbols(bool defined) const;
  const Elf64_Ehdr& header() const { return *reinterpret_cast<const Elf64_Ehdr*>(at(0, sizeof(Elf64_Ehdr))); }
  const char* at(uint64_t offset, uint64_t size) const;

  std::string path_;
  SharedBytes bytes_;
};

}  // namespace ovtrim::cli
