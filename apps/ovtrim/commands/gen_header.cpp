#include <cstdio>

#include "apps/ovtrim/system/process.h"
#include "apps/ovtrim/trim/kit.h"
#include "apps/ovtrim/usage/stats.h"
#include "libcc/usage/header.h"
#include "libcore/base/file.h"

namespace ovtrim::cli {
namespace {

// A checkout has the preset build below itself. Installed sources may be read-only, so their build goes elsewhere.
void print_rebuild_command(const fs::path& header) {
  const fs::path installed = source_folder();
  std::error_code ignored;
  const fs::path checkout = fs::read_symlink(installed / "CMakeLists.txt", ignored).parent_path();
  const std::string setting = "-DSELECTIVE_BUILD_HEADER=" + shell_quoted(fs::absolute(header));
  if (!checkout.empty()) {
    std::printf("Rebuild with:\n  (cd %s && cmake --preset trimmed %s && cmake --build --preset trimmed)\n",
                shell_quoted(checkout).c_str(), setting.c_str());
  } else {
    std::printf("Rebuild with:\n  cmake -S %s -B build/trimmed --preset trimmed %s && cmake --build build/trimmed\n",
                shell_quoted(installed).c_str(), setting.c_str());
  }
}

class GenHeaderCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.list("files", "CSV", patterns_, "Usage files, or patterns for them (default: merged.csv)");
    options.list("--stat", "CSV", patterns_, "The same, as OpenVINO's ccheader.py takes them");
    options.value("-o,--output,--out", "HEADER", output_, "Where to write it (default: selective_build.h)");
    options.examples = {"ovtrim gen-header",
                        "ovtrim gen-header --stat 'stats/*.csv' --out conditional_compilation_gen.h"};
  }

  void run() override {
    if (output_.ends_with(".csv")) throw UsageError("'" + output_ + "' is no name for a header; usage could be lost");
    if (patterns_.empty()) patterns_ = {"merged.csv"};
    const cc::Usage usage = read_stats(patterns_, cc::Numbers::kIgnore);
    const std::string header = cc::header_of(usage);
    write_file(output_, header);
    std::printf("Wrote %s\n", output_.c_str());
    if (header.contains("\n#define ovtrim_")) print_rebuild_command(output_);
  }

 private:
  std::vector<std::string> patterns_;
  std::string output_ = "selective_build.h";
};

}  // namespace

std::unique_ptr<Command> make_gen_header_command() { return std::make_unique<GenHeaderCommand>(); }

}  // namespace ovtrim::cli
