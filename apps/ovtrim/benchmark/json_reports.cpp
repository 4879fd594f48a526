#include "apps/ovtrim/benchmark/reports.h"
#include "apps/ovtrim/cli/json.h"

namespace ovtrim::benchmark {
namespace {

Json json_of(const CounterTable& table, bool has_shares) {
  const double total = table.real_ms();
  Json nodes = Json::array();
  for (const LayerCounter& layer : table.layers) {
    Json node{{"name", layer.name},
              {"status", name_of(layer.status)},
              {"node_type", layer.type},
              {"exec_type", layer.kernel},
              {"real_time", layer.real_ms},
              {"cpu_time", layer.cpu_ms},
              {"gflops", layer.gflops_per_second()}};
    if (has_shares) node["%"] = percent(layer.real_ms, total);
    nodes.push_back(std::move(node));
  }
  return {{"nodes", std::move(nodes)}, {"total_real_time", total}, {"total_cpu_time", table.cpu_ms()}};
}

}  // namespace

std::string json_of(const Statistics& statistics) {
  Json report;
  for (const Section& section : kSections) {
    for (const Statistic& row : statistics.*section.rows) {
      std::visit([&](const auto& value) { report[section.key][row.key] = value; }, row.value);
    }
  }
  for (const auto& [shapes, latency] : statistics.groups) {
    report["execution_results"]["group_latencies"].push_back({{"data_shape", shapes},
                                                              {"latency_median", latency.percentile},
                                                              {"latency_average", latency.average},
                                                              {"latency_min", latency.min},
                                                              {"latency_max", latency.max}});
  }
  return text_of(report, 4);
}

std::string json_of(const std::vector<CounterTable>& tables, const std::string& report_type) {
  if (report_type == "average_counters") {
    return text_of({{"report_type", "average"}, {"avg_performance", json_of(tables[0], false)}}, 4);
  }
  const bool is_sorted = report_type == "sort_detailed_counters";
  Json report;
  if (!is_sorted) report["report_type"] = "detailed";
  for (const CounterTable& table : tables) report["detailed_performance"].push_back(json_of(table, is_sorted));
  return text_of(report, 4);
}

std::string trace_of(const Executable& executable, const std::vector<std::unique_ptr<Lane>>& lanes) {
  const Program& program = executable.program();
  const std::vector<std::string> kernels = required_kernels(program, executable.isa());
  int64_t origin = INT64_MAX;
  for (const auto& lane : lanes) {
    for (const TraceEvent& event : lane->profiler->events()) origin = std::min(origin, event.start_ns);
  }
  Json events = Json::array();
  for (size_t index = 0; index < lanes.size(); ++index) {
    events.push_back({{"name", "thread_name"},
                      {"ph", "M"},
                      {"pid", 1},
                      {"tid", index + 1},
                      {"args", {{"name", text("request %zu, host time", index)}}}});
    for (const TraceEvent& event : lanes[index]->profiler->events()) {
      const Step& step = program.steps()[event.step];
      const Layer& layer = program.layers()[step.layer];
      events.push_back({{"name", program.text_of(layer.name)},
                        {"cat", program.text_of(layer.type)},
                        {"ph", "X"},
                        {"pid", 1},
                        {"tid", index + 1},
                        {"ts", static_cast<double>(event.start_ns - origin) / 1e3},
                        {"dur", static_cast<double>(event.duration_ns) / 1e3},
                        {"args", {{"kernel", kernels[step.kernel]}}}});
    }
  }
  return text_of({{"traceEvents", std::move(events)}}, -1);
}

}  // namespace ovtrim::benchmark
