// Where a trimmed library's bytes are, and why. It follows the references between sections, as the linker did: what can
// be reached only through a table's entry belongs to that entry.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace ovtrim::cli {

struct FootprintItem {
  std::string component;
  std::string name;
  int64_t bytes = 0;
  std::vector<std::string> keys;  // the entries that need it; none for what every runtime holds
};

// `object` is the library as one relocatable file, with a section for each symbol. `components` has the component of
// each table key. The items come largest first, and add up to the size of `library`.
std::vector<FootprintItem> footprint_of(const std::string& object, const std::string& library,
                                        const std::map<std::string, std::string>& components);

}  // namespace ovtrim::cli
