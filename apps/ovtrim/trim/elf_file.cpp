#include "apps/ovtrim/trim/elf_file.h"

#include <algorithm>
#include <cctype>
#include <cstring>

#include "libcore/base/error.h"
#include "libcore/base/file.h"

namespace ovtrim::cli {

ElfFile::ElfFile(const std::string& path) : path_(path), bytes_(map_file(path)) {
  const unsigned char* identity = header().e_ident;
  OVTRIM_CHECK(std::memcmp(identity, ELFMAG, SELFMAG) == 0 && identity[EI_CLASS] == ELFCLASS64 &&
                   identity[EI_DATA] == ELFDATA2LSB,
               "'%s' is not 64-bit little-endian ELF; ovtrim builds for Linux on x86_64 and aarch64", path.c_str());
}

const char* ElfFile::at(uint64_t offset, uint64_t size) const {
  const auto limit = static_cast<uint64_t>(bytes_.size);
  OVTRIM_CHECK(offset <= limit && size <= limit - offset, "'%s' is truncated", path_.c_str());
  return reinterpret_cast<const char*>(bytes_.data.get()) + offset;
}

std::span<const Elf64_Shdr> ElfFile::sections() const {
  const size_t count = header().e_shnum;
  return {reinterpret_cast<const Elf64_Shdr*>(at(header().e_shoff, count * sizeof(Elf64_Shdr))), count};
}

std::string_view ElfFile::name_of(const Elf64_Shdr& section) const {
  return text_at(header().e_shstrndx, section.sh_name);
}

std::string_view ElfFile::text_at(size_t section, uint64_t offset) const {
  if (section >= sections().size() || sections()[section].sh_type == SHT_NOBITS) return {};
  const std::span<const char> text = contents_of<char>(sections()[section]);
  if (offset >= text.size()) return {};
  return {&text[offset], strnlen(&text[offset], text.size() - offset)};
}

std::string ElfFile::needed_version(std::string_view prefix) const {
  std::string highest;
  for (const Elf64_Shdr& section : sections()) {
    if (section.sh_type != SHT_GNU_verneed) continue;
    // The names of the versions lie among those of the dynamic symbols.
    for (uint64_t offset = 0; offset < sections()[section.sh_link].sh_size;) {
      const std::string_view name = text_at(section.sh_link, offset);
      offset += name.size() + 1;
      if (!name.starts_with(prefix)) continue;
      const std::string version(name.substr(prefix.size()));
      if (std::isdigit(version[0]) && strverscmp(version.c_str(), highest.c_str()) > 0) highest = version;
    }
  }
  return highest;
}

std::vector<std::string> ElfFile::needed_libraries() const {
  std::vector<std::string> names;
  for (const Elf64_Shdr& section : sections()) {
    if (section.sh_type != SHT_DYNAMIC) continue;
    for (const Elf64_Dyn& entry : contents_of<Elf64_Dyn>(section)) {
      if (entry.d_tag == DT_NEEDED) names.emplace_back(text_at(section.sh_link, entry.d_un.d_val));
    }
  }
  return names;
}

bool ElfFile::imports(std::string_view symbol) const { return std::ranges::contains(dynamic_symbols(false), symbol); }

std::vector<std::string> ElfFile::dynamic_symbols(bool defined) const {
  std::vector<std::string> names;
  for (const Elf64_Shdr& section : sections()) {
    if (section.sh_type != SHT_DYNSYM) continue;
    for (const Elf64_Sym& symbol : contents_of<Elf64_Sym>(section)) {
      if (defined ? symbol.st_shndx != SHN_UNDEF && symbol.st_size > 0 : symbol.st_shndx == SHN_UNDEF)
        names.emplace_back(text_at(section.sh_link, symbol.st_name));
    }
  }
  return names;
}

}  // namespace ovtrim::cli
