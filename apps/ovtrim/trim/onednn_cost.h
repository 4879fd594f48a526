// Whether a runtime has to link oneDNN, and what it then brings along.
#pragma once

#include "apps/ovtrim/trim/kit.h"
#include "libcc/usage/usage.h"

namespace ovtrim::cli {

struct SharedLibrary {
  std::string name;
  int64_t bytes = 0;
};

bool needs_onednn(const cc::Usage& usage);

// Fails with the reason if not.
void check_onednn_can_be_linked(const Kit& kit, bool is_static);

// oneDNN, and the libraries beside it that it loads, apart from the C and C++ runtimes.
std::vector<SharedLibrary> onednn_libraries(const Kit& kit);

}  // namespace ovtrim::cli
