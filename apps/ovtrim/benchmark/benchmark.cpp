#include "apps/ovtrim/benchmark/benchmark.h"

#include <cstdio>
#include <unordered_map>

#include "apps/library/pipeline.h"
#include "apps/ovtrim/benchmark/reports.h"
#include "apps/runner/inputs.h"
#include "libcore/base/file.h"
#include "libcore/graph/flops.h"
#include "libcore/graph/inference.h"
#include "libcore/graph/traversal.h"
#include "libcore/ir/writer.h"

namespace ovtrim::benchmark {
namespace {

constexpr int kDefaultSeconds = 60;
constexpr size_t kMostTraceEvents = 100'000;

using FlopsByLayer = std::unordered_map<std::string, double>;

// `flops` has an entry for each layer with a step, which also gets the work of those fused into it.
void add_flops(const Graph& graph, double weight, FlopsByLayer& flops) {
  for (const Node* node : graph.ordered_nodes()) {
    if (const double own = node->bodies.empty() ? flops_of(*node) : 0; own > 0) {
      const auto has_step = [&](const Node& layer) { return flops.contains(layer.name); };
      flops[first_upstream(*node, has_step).name] += weight * own;
    }
    for (const Body& body : node->bodies) add_flops(*body.graph, weight, flops);
  }
}

// The stages are benchmark_app's eleven, since scripts follow its "[Step N/11]" lines.
class Benchmark {
 public:
  Benchmark(const Flags& flags, Statistics& statistics) : flags_(flags), statistics_(statistics) {}

  void run() {
    announce("Parsing and validating input arguments");
    announce("Loading the runtime");
    announce("Setting device configuration");
    configure();
    load();
    if (flags_.iterations == 0) return;
    announce("Querying optimal runtime parameters");
    print_info(
        text("%d request(s) of %d thread(s) each on %s", requests_, threads_per_request_, device_name().c_str()));
    announce("Creating infer requests and preparing input tensors");
    make_lanes();
    announce("Measuring performance");
    print_info(text("Start inference, limits: %d ms duration, %ld iterations", seconds_ * 1000, iterations_));
    warm_up();
    duration_ms_ = run_lanes(lanes_, sets_, iterations_, seconds_ * 1e3);
    announce("Dumping statistics report");
    record_results();
    report_layers();
    if (!flags_.report_type.empty()) write_statistics(statistics_, flags_);
    print_summary();
  }

 private:
  void announce(const char* stage) { std::printf("[Step %d/11] %s\n", ++stage_, stage); }

  void took(const char* what, const char* label, const char* key, double milliseconds) {
    print_info(text("%s took %.2f ms", what, milliseconds));
    statistics_.results.push_back({label, key, milliseconds});
  }

  bool writes_counters() const { return !flags_.report_type.empty() && flags_.report_type != "no_counters"; }
  bool prints_counters() const { return flags_.counters || !flags_.counter_order.empty(); }

  std::string device_name() const {
    const std::string host = text("the host CPU (%s)", name_of(executable_->isa()));
    const std::string device = executable_->program().device();
    return device == "CPU" ? host : device + ", emulated on " + host + ": these are host timings";
  }

  // For throughput every core runs a request of its own; for latency all work on one.
  void configure() {
    is_async_ = flags_.api.empty() ? flags_.hint != "latency" : flags_.api == "async";
    const bool for_latency = !is_async_ || flags_.hint == "latency" || flags_.hint == "none";
    const int threads = flags_.threads > 0 ? flags_.threads : available_cpus();
    const int streams = flags_.streams > 0 ? flags_.streams : for_latency ? 1 : threads;
    requests_ = flags_.requests > 0 ? flags_.requests : is_async_ ? streams : 1;
    threads_per_request_ = std::max(threads / std::max(requests_, flags_.streams), 1);
    iterations_ = round_up(std::max(flags_.iterations, 0), requests_);
    seconds_ = flags_.seconds > 0 ? flags_.seconds : flags_.iterations < 0 ? kDefaultSeconds : 0;
  }

  void load() {
    announce("Reading model files");
    const Stopwatch reading;
    std::optional<Program> program;
    if (is_compiled_model(flags_.model)) {
      program = load_program(flags_.model, flags_.pipeline.given);
    } else {
      graph_ = read_model(flags_.model);
    }
    took("Read model", "read model time (ms)", "read_model_time", reading.milliseconds());
    announce("Resizing model to match image sizes and given batch");
    PipelineOptions options = flags_.pipeline;
    if (graph_ && flags_.batch > 0) options.passes.shapes = shapes_with_batch(*graph_, flags_);
    announce("Configuring input of the model");
    announce("Loading the model to the device");
    const Stopwatch compiling;
    double reshaping_ms = 0;
    if (graph_) {
      PassReport report = prepare(*graph_, options);
      reshaping_ms = record_reshaping(report);
      removed_layers_ = std::move(report.removed_layers);
      program = compile(*graph_, options);
    }
    executable_ = make_executable(std::move(*program), flags_.model);
    took("Compile model", "compile model time (ms)", "load_model_time", compiling.milliseconds() - reshaping_ms);
    if (flags_.exec_graph_path.empty()) return;
    OVTRIM_CHECK(graph_, "-exec_graph_path needs the model's .xml: a .ovt holds no graph");
    write_ir(*graph_, flags_.exec_graph_path);
    print_info("Executable graph is stored to " + flags_.exec_graph_path);
  }

  // Reshaping is one of the passes. Gives its milliseconds.
  double record_reshaping(const PassReport& report) {
    const auto pass = std::ranges::find(report.passes, "set-shapes", &PassRecord::name);
    if (pass == report.passes.end()) return 0;
    took("Reshape model", "reshape model time (ms)", "reshape_model_time", pass->seconds * 1e3);
    return pass->seconds * 1e3;
  }

  void make_lanes() {
    for (int i = 0; i < requests_; ++i) lanes_.push_back(std::make_unique<Lane>(*executable_, threads_per_request_));
    const Program& program = executable_->program();
    Request trial(*executable_, 0);
    sets_ = make_input_sets(trial, describe_inputs(program, graph_ ? &*graph_ : nullptr, flags_), flags_);
    for (size_t i = 0; i < sets_.size(); ++i) print_info(text("Input set %zu: %s", i, sets_[i].shapes.c_str()));

    const bool is_static =
        std::ranges::all_of(program.inputs(), [&](const Port& port) { return program.shape_of(port).is_static(); });
    statistics_.configuration = {
        {"benchmark mode", "benchmark_mode", is_static ? "inference only" : "full"},
        {"topology", "topology", program.name()},
        {"target device", "target_device", program.device()},
        {"API", "api", is_async_ ? "async" : "sync"},
        {"precision", "precision", program.inputs().empty() ? "dynamic" : name_of(program.inputs()[0].type)},
        {"batch size", "batch_size", sets_[0].frames},
        {"number of iterations", "iterations_num", iterations_},
        {"number of parallel infer requests", "nireq", int64_t{requests_}},
        {"duration (ms)", "duration", int64_t{seconds_} * 1000},
        {"timed on", "timed_on", device_name()}};
    if (flags_.streams > 0) {
      statistics_.configuration.push_back({"number of CPU streams", "cpu_streams_num", int64_t{flags_.streams}});
    }
  }

  void warm_up() {
    const size_t most_events = flags_.trace_path.empty() ? 0 : kMostTraceEvents / lanes_.size();
    for (const auto& lane : lanes_) {
      const Stopwatch first;
      set_inputs(lane->request, sets_[0].tensors);
      lane->request.infer();
      if (lane == lanes_[0])
        took("First inference", "first inference time (ms)", "first_inference_time", first.milliseconds());
      if (prints_counters() || writes_counters() || most_events) {
        lane->request.set_observer(&lane->profiler.emplace(*executable_, most_events));
      }
    }
  }

  void record_results() {
    std::vector<const LatencySample*> all;
    int64_t frames = 0;
    for (size_t set = 0; set < sets_.size(); ++set) {
      std::vector<const LatencySample*> group;
      int64_t count = 0;
      for (const auto& lane : lanes_) count += group.emplace_back(&lane->latencies[set])->count();
      all.insert(all.end(), group.begin(), group.end());
      count_ += count;
      frames += count * sets_[set].frames;
      if (!flags_.group_latencies || sets_.size() == 1) continue;
      statistics_.groups.push_back({sets_[set].shapes, LatencySample::summarize(group, flags_.percentile)});
    }
    latency_ = LatencySample::summarize(all, flags_.percentile);
    throughput_ = 1000 * static_cast<double>(frames) / duration_ms_;
    const int percentile = flags_.percentile;
    statistics_.results.insert(
        statistics_.results.end(),
        {{"total execution time (ms)", "execution_time", duration_ms_},
         {"total number of iterations", "iterations_num", count_},
         {percentile == 50 ? "Median latency (ms)" : text("latency (%d percentile) (ms)", percentile), "latency_median",
          latency_.percentile},
         {"Percentile boundary", "percentile_boundary", int64_t{percentile}},
         {"Average latency (ms)", "latency_avg", latency_.average},
         {"Min latency (ms)", "latency_min", latency_.min},
         {"Max latency (ms)", "latency_max", latency_.max},
         {"throughput", "throughput", throughput_}});
  }

  // For one run of each layer, as the mean over the input sets.
  FlopsByLayer count_flops() {
    FlopsByLayer flops;
    if (!graph_) return flops;
    const Program& program = executable_->program();
    for (const Step& step : program.steps()) flops[program.text_of(program.layers()[step.layer].name)] = 0;
    for (const InputSet& set : sets_) {
      for (size_t i = 0; i < set.tensors.size(); ++i) {
        graph_->parameters[i]->attributes<ParameterAttributes>().shape = set.tensors[i].shape;
      }
      infer(*graph_);
      add_flops(*graph_, 1.0 / static_cast<double>(sets_.size()), flops);
    }
    return flops;
  }

  void report_layers() {
    if (!flags_.trace_path.empty()) {
      write_file(flags_.trace_path, trace_of(*executable_, lanes_));
      print_info("Trace is stored to " + flags_.trace_path);
    }
    if (!prints_counters() && !writes_counters()) return;
    FlopsByLayer flops = count_flops();
    std::vector<CounterTable> tables;
    for (const auto& lane : lanes_) {
      std::vector<LayerCounter> layers = lane->profiler->counters(lane->iterations());
      for (LayerCounter& layer : layers) layer.flops = flops[layer.name] * layer.runs;
      for (const RemovedLayer& removed : removed_layers_) layers.push_back({removed.name, removed.type});
      tables.push_back({std::move(layers)});
    }
    if (prints_counters()) print_counters(tables, flags_, device_name());
    if (writes_counters()) write_counters(tables, flags_);
  }

  void print_summary() const {
    const std::string device = executable_->program().device();
    print_info("Execution Devices: [ " + device + " ]");
    if (device != "CPU") print_info(device_name());
    print_info(text("Count:               %ld iterations", count_));
    print_info(text("Duration:            %.2f ms", duration_ms_));
    print_info("Latency:");
    print_latency(latency_, flags_.percentile);
    if (!statistics_.groups.empty()) print_info("Latency for each data shape group:");
    for (size_t i = 0; i < statistics_.groups.size(); ++i) {
      print_info(text("%zu. %s", i + 1, statistics_.groups[i].shapes.c_str()));
      print_latency(statistics_.groups[i].latency, flags_.percentile);
    }
    print_info(text("Throughput:          %.2f FPS", throughput_));
  }

  const Flags& flags_;
  Statistics& statistics_;
  int stage_ = 0;

  bool is_async_ = true;
  int requests_ = 1;
  int threads_per_request_ = 1;
  int64_t iterations_ = 0;
  int seconds_ = 0;

  std::optional<Graph> graph_;  // of an IR
  std::vector<RemovedLayer> removed_layers_;
  std::unique_ptr<Executable> executable_;
  std::vector<InputSet> sets_;
  std::vector<std::unique_ptr<Lane>> lanes_;

  double duration_ms_ = 0;
  int64_t count_ = 0;
  Latency latency_;
  double throughput_ = 0;
};

}  // namespace

void run_benchmark(const Flags& flags) {
  Statistics statistics;
  for (const auto& [name, value] : flags.as_typed) statistics.command_line.push_back({name, name, value});
  try {
    Benchmark(flags, statistics).run();
  } catch (const Error& error) {
    statistics.results.push_back({"error", "error", error.what()});
    if (!flags.report_type.empty()) write_statistics(statistics, flags);
    fail_in_file(flags.model, error);
  }
}

}  // namespace ovtrim::benchmark
