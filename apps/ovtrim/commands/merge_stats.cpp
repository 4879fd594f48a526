#include <cstdio>

#include "apps/ovtrim/usage/stats.h"
#include "libcore/base/file.h"

namespace ovtrim::cli {
namespace {

class MergeStatsCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.list("files", "CSV", patterns_, "Usage files of ovtrim or of OpenVINO's collector, or patterns for them")
        .required();
    options.value("-o,--output", "CSV", output_, "Where to write the sum (default: merged.csv)");
    options.examples = {"ovtrim merge-stats *.csv", "ovtrim merge-stats 'devices/*/*.csv' -o fleet.csv"};
  }

  void run() override {
    const cc::Usage usage = read_stats(patterns_, cc::Numbers::kRead);
    write_file(output_, cc::csv_of(usage));
    std::printf("Wrote %s: %zu rows from %zu run(s)\n", output_.c_str(), usage.totals().size(), usage.runs().size());
  }

 private:
  std::vector<std::string> patterns_;
  std::string output_ = "merged.csv";
};

}  // namespace

std::unique_ptr<Command> make_merge_stats_command() { return std::make_unique<MergeStatsCommand>(); }

}  // namespace ovtrim::cli
