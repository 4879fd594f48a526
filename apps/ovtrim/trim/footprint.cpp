#include "apps/ovtrim/trim/footprint.h"

#include <algorithm>
#include <cstdlib>
#include <set>

#include "apps/ovtrim/trim/elf_file.h"

namespace ovtrim::cli {
namespace {

using Components = std::map<std::string, std::string>;

struct Section {
  int64_t bytes = 0;
  bool is_text = false;
  std::string_view symbol;
  std::vector<size_t> references;
  std::set<std::string> keys;  // "" if it can be reached without a table
};

// The class, namespace or function of a symbol: "Request" for ovtrim::Request::infer().
std::string owner_of(std::string_view symbol) {
  if (symbol.contains("ovtrim_")) return "C API";
  // In a mangled name each part follows its length, and "St" stands for std.
  const size_t first = symbol.find_first_of("123456789S");
  if (!symbol.starts_with("_Z") || first == std::string_view::npos) return "other data";
  for (std::string_view rest = symbol.substr(first); !rest.empty() && rest[0] >= '1' && rest[0] <= '9';) {
    const size_t digits = rest.find_first_not_of("0123456789"), length = std::strtoul(rest.data(), nullptr, 10);
    const std::string_view part = rest.substr(digits, length);
    if (part != "ovtrim" && !part.starts_with("_GLOBAL__N")) return std::string(part);
    rest.remove_prefix(digits + part.size());
    if (rest.starts_with('L')) rest.remove_prefix(1);
  }
  return "C++ templates";
}

class SectionGraph {
 public:
  SectionGraph(const ElfFile& object, const Components& components)
      : object_(object), sections_(object.sections().size()) {
    read_sections();
    for (const Elf64_Shdr& section : object.sections()) {
      if (section.sh_type == SHT_RELA) read_references(section, components);
    }
    for (const auto& [key, root] : roots_) mark(root, key);
  }

  const std::vector<Section>& sections() const { return sections_; }

 private:
  void read_sections() {
    for (size_t index = 0; index < sections_.size(); ++index) {
      const Elf64_Shdr& section = object_.sections()[index];
      const bool is_counted = (section.sh_flags & SHF_ALLOC) && section.sh_type == SHT_PROGBITS &&
                              !object_.name_of(section).starts_with(".gcc_except_table");
      sections_[index].bytes = is_counted ? static_cast<int64_t>(section.sh_size) : 0;
      sections_[index].is_text = section.sh_flags & SHF_STRINGS;
      if (section.sh_type != SHT_SYMTAB) continue;
      symbols_ = object_.contents_of<Elf64_Sym>(section);
      for (const Elf64_Sym& symbol : symbols_) {
        if (symbol.st_size == 0 || symbol.st_shndx >= sections_.size()) continue;
        const std::string_view name = sections_[symbol.st_shndx].symbol =
            object_.text_at(section.sh_link, symbol.st_name);
        if (name.starts_with("ovtrim_")) roots_.emplace("", symbol.st_shndx);
      }
    }
  }

  // A table's entry is a pointer to its key followed by one to its value.
  void read_references(const Elf64_Shdr& table, const Components& components) {
    const bool is_data = !(object_.sections()[table.sh_info].sh_flags & SHF_EXECINSTR);
    std::string key;
    uint64_t value_offset = 0;
    for (const Elf64_Rela& reference : object_.contents_of<Elf64_Rela>(table)) {
      const Elf64_Sym& target = symbols_[ELF64_R_SYM(reference.r_info)];
      if (target.st_shndx == SHN_UNDEF || target.st_shndx >= sections_.size()) continue;
      if (reference.r_offset == value_offset && components.contains(key)) {
        roots_.emplace(key, target.st_shndx);
      } else {
        sections_[table.sh_info].references.push_back(target.st_shndx);
      }
      key = is_data ? object_.text_at(target.st_shndx, target.st_value + reference.r_addend) : "";
      value_offset = reference.r_offset + sizeof(uint64_t);
    }
  }

  void mark(size_t root, const std::string& key) {
    for (std::vector<size_t> open = {root}; !open.empty();) {
      Section& section = sections_[open.back()];
      open.pop_back();
      if (section.keys.contains("") || !section.keys.insert(key).second) continue;
      open.insert(open.end(), section.references.begin(), section.references.end());
    }
  }

  const ElfFile& object_;
  std::vector<Section> sections_;
  std::span<const Elf64_Sym> symbols_;
  std::set<std::pair<std::string, size_t>> roots_;  // sorted, so that those without a key are marked first
};

FootprintItem item_for(const Section& section, const Components& components) {
  if (section.keys.contains("")) return {"core", section.is_text ? "messages" : owner_of(section.symbol)};
  const std::vector<std::string> keys(section.keys.begin(), section.keys.end());
  const std::string& component = components.at(keys[0]);
  if (keys.size() == 1) return {component, keys[0], 0, keys};
  const bool is_alike =
      std::ranges::all_of(keys, [&](const std::string& key) { return components.at(key) == component; });
  const std::string others = keys.size() == 2 ? keys[1] : std::to_string(keys.size() - 1) + " others";
  return {is_alike ? component : "shared code", "shared by " + keys[0] + " and " + others, 0, keys};
}

}  // namespace

std::vector<FootprintItem> footprint_of(const std::string& object, const std::string& library,
                                        const Components& components) {
  std::map<std::pair<std::vector<std::string>, std::string>, FootprintItem> items;
  const ElfFile linked(library), relocatable(object);
  int64_t remainder = linked.size();
  const auto add = [&](const FootprintItem& item, uint64_t bytes) {
    items.try_emplace({item.keys, item.name}, item).first->second.bytes += static_cast<int64_t>(bytes);
    remainder -= static_cast<int64_t>(bytes);
  };
  const SectionGraph graph(relocatable, components);
  for (const Section& section : graph.sections()) {
    if (section.bytes > 0 && !section.keys.empty()) add(item_for(section, components), section.bytes);
  }
  for (const Elf64_Shdr& section : linked.sections()) {
    const std::string_view name = linked.name_of(section);
    if (name.starts_with(".eh_frame") || name == ".gcc_except_table") add({"ELF", "unwind tables"}, section.sh_size);
    if (name.starts_with(".rel")) add({"ELF", "relocations"}, section.sh_size);
  }
  add({"ELF", "headers, imports and padding"}, std::max<int64_t>(remainder, 0));

  std::vector<FootprintItem> sorted;
  for (auto& [identity, item] : items) sorted.push_back(std::move(item));
  std::ranges::stable_sort(sorted, std::greater(), &FootprintItem::bytes);
  return sorted;
}

}  // namespace ovtrim::cli
