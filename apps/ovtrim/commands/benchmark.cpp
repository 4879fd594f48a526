#include "apps/ovtrim/benchmark/benchmark.h"

#include "apps/ovtrim/cli/log.h"
#include "apps/ovtrim/cli/shared_options.h"
#include "libcc/usage/csv.h"

namespace ovtrim::cli {
namespace {

// benchmark_app takes some values for each device, as in "CPU:2,GPU:4". Whatever the device, the work is the CPU's
// here.
void accept_values_by_device(Option& option) {
  option.set = [set = option.set](const std::string& value) {
    for (const std::string_view item : cc::split(value, ',')) {
      const size_t colon = item.find(':');
      if (colon == std::string_view::npos || item.starts_with("CPU:")) set(std::string(item.substr(colon + 1)));
    }
  };
}

class BenchmarkCommand final : public Command {
 public:
  void declare(Options& options) override {
    options_ = &options;
    options.takes_benchmark_app_spelling = true;
    declare_model(options, model_);
    declare_workload(options);
    declare_execution(options);
    declare_reports(options);
    declare_pipeline(options, flags_.pipeline);
    for (Option& option : options.all()) {
      if (option.names == "--nstreams" || option.names == "--infer-precision") accept_values_by_device(option);
    }
    options.examples = {"ovtrim benchmark -m model.xml -hint latency -t 5 -pcsort sort",
                        "ovtrim benchmark -m model.xml -niter 100 -report_type average_counters -report_folder reports",
                        "ovtrim benchmark -m text.ovt -data_shape 'ids[1,16][1,128],mask[1,16][1,128]' -pcseq -t 5"};
  }

  void run() override {
    if (flags_.api == "sync" && flags_.requests > 1) throw UsageError("-nireq above 1 needs -api async");
    flags_.model = model_.path;
    flags_.as_typed = options_->given;
    for (auto& [name, value] : flags_.as_typed) std::ranges::replace(name, '-', '_');
    benchmark::run_benchmark(flags_);
  }

 private:
  void declare_workload(Options& options) {
    options.list("-i,--input", "[NAME:]FILES", flags_.inputs,
                 "Folders, or .npy, .bin or .bmp files joined by commas; or random, or image_info");
    options.value("--data-shape", "SHAPES", flags_.data_shape,
                  "Sizes for a dynamic model, used in turn: [1,16][1,128], or a[1,16][1,128],b[1,4]");
    options.number("-b", flags_.batch, 1, INT32_MAX, "The batch size");
    options.value("--layout", "LAYOUTS", flags_.layout,
                  "The inputs' axes, where N is the batch: [NCHW], or a[NC],b[NC]");
    for (const auto& names :
         {std::pair("--ip", "input-type"), {"--mean-values", "mean"}, {"--scale-values", "scale"}}) {
      options.add(names.first, "VALUE", text("benchmark_app's name for --%s", names.second), Option::kOne,
                  [this, names](const std::string& value) { flags_.pipeline.set(names.second, value); });
    }
  }

  void declare_execution(Options& options) {
    options.group = "Execution (every option takes one dash or two, and _ for -)";
    options.number("--niter", flags_.iterations, 0, INT32_MAX, "Run at least N inferences; 0 only compiles");
    options.number("-t", flags_.seconds, 0, INT32_MAX / 1000,
                   "Run for at least N seconds (default: 60, without -niter)");
    options.choice("--hint", {"throughput", "tput", "cumulative_throughput", "ctput", "latency", "none"}, flags_.hint,
                   "A request for each core, or one on all cores");
    options.choice("--api", {"async", "sync"}, flags_.api, "sync runs one request");
    options.number("--nireq", flags_.requests, 1, ThreadPool::kMaxThreads, "Requests that run side by side");
    options.number("--nstreams", flags_.streams, 1, ThreadPool::kMaxThreads, "Parts to divide the threads into");
    options.number("--nthreads", flags_.threads, 0, ThreadPool::kMaxThreads, "Threads in all");
    for (const std::string name : {"pin", "cache-dir", "inference-only"}) {
      options.add("--" + name, "VALUE", "Accepted for benchmark_app's scripts; it has no effect", Option::kOne,
                  [name](const std::string&) { log::warning("-" + name + " has no effect in ovtrim"); });
    }
  }

  void declare_reports(Options& options) {
    options.group = "Reports";
    options.flag("--pc", flags_.counters, "Print the time of each layer, slowest first");
    options.choice("--pcsort", {"sort", "no_sort", "simple_sort"}, flags_.counter_order, "Print it in this order");
    options.flag("--pcseq", flags_.group_latencies, "Give the latency for each data shape");
    options.number("--latency-percentile", flags_.percentile, 1, 100, "The percentile to give (default: 50)");
    options.choice("--report-type", {"no_counters", "average_counters", "detailed_counters", "sort_detailed_counters"},
                   flags_.report_type, "Write report files");
    options.value("--report-folder", "DIR", flags_.report_folder, "Where to write them (default: here)");
    options.flag("--json-stats,--json", flags_.json_stats, "Write them as JSON instead of CSV");
    options.value("--exec-graph-path", "FILE.xml", flags_.exec_graph_path, "Save the optimised graph as IR");
    options.value("--trace", "FILE.json", flags_.trace_path, "Save a Chrome trace of the layers, for Perfetto");
  }

  const Options* options_ = nullptr;
  ModelArgument model_;
  benchmark::Flags flags_;
};

}  // namespace

std::unique_ptr<Command> make_benchmark_command() { return std::make_unique<BenchmarkCommand>(); }

}  // namespace ovtrim::cli
