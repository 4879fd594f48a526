#include "apps/ovtrim/trim/onednn_cost.h"

#include <algorithm>

#include "apps/ovtrim/trim/elf_file.h"
#include "apps/ovtrim/usage/stats.h"
#include "libcore/base/error.h"
#include "libplugins/onednn/kernel_table.h"

namespace ovtrim::cli {
namespace {

bool is_language_runtime(std::string_view name) {
  constexpr std::string_view kStems[] = {"libc.",  "libm.",       "libstdc++.", "libgcc_s.",
                                         "libdl.", "libpthread.", "librt.",     "ld-linux"};
  return std::ranges::any_of(kStems, [&](std::string_view stem) { return name.starts_with(stem); });
}

}  // namespace

bool needs_onednn(const cc::Usage& usage) {
  for (const auto& [id, run] : usage.runs()) {
    for (const auto& [region, timing] : run.uses) {
      if (kernel_in(usage.region(region)).value_or("").starts_with(onednn::kKernelPrefix)) return true;
    }
  }
  return false;
}

void check_onednn_can_be_linked(const Kit& kit, bool is_static) {
  OVTRIM_CHECK(!kit.is_cross(), "a cross build has no oneDNN; use --kernels native, or trim on the target");
  OVTRIM_CHECK(!is_static, "oneDNN is a shared library; leave out --static, or use --kernels native");
  const Words library = kit["onednn"];
  OVTRIM_CHECK(!library.empty() && fs::exists(library[0]),
               "linking oneDNN needs the development files that ovtrim was built with. On Debian and Ubuntu: sudo "
               "apt-get install libdnnl-dev");
}

std::vector<SharedLibrary> onednn_libraries(const Kit& kit) {
  const fs::path onednn = fs::canonical(kit["onednn"][0]);
  std::vector<SharedLibrary> libraries;
  for (const std::string& name : Words{onednn.filename()} + ElfFile(onednn).needed_libraries()) {
    const fs::path file = onednn.parent_path() / name;
    if (!is_language_runtime(name) && fs::exists(file))
      libraries.push_back({name, static_cast<int64_t>(fs::file_size(file))});
  }
  return libraries;
}

}  // namespace ovtrim::cli
