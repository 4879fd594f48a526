// What a benchmark prints and writes, in the formats that scripts written for benchmark_app read.
#pragma once

#include <variant>

#include "apps/ovtrim/benchmark/measure.h"

namespace ovtrim::benchmark {

struct Statistic {
  std::string label;  // in the CSV
  std::string key;    // in the JSON
  std::variant<std::string, int64_t, double> value;
};

struct GroupLatency {
  std::string shapes;
  Latency latency;
};

struct Statistics {
  std::vector<Statistic> command_line, configuration, results;
  std::vector<GroupLatency> groups;
};

struct Section {
  const char* title;
  const char* key;
  std::vector<Statistic> Statistics::* rows;
};
constexpr Section kSections[] = {{"Command line parameters", "cmd_options", &Statistics::command_line},
                                 {"Configuration setup", "configuration_setup", &Statistics::configuration},
                                 {"Execution results", "execution_results", &Statistics::results}};

// The layers of one request, or their means over all.
struct CounterTable {
  std::vector<LayerCounter> layers;

  double real_ms() const;
  double cpu_ms() const;
  // `order` is one of -pcsort's.
  CounterTable ordered(std::string_view order) const;
  static CounterTable mean_of(const std::vector<CounterTable>& tables);
};

inline double percent(double part, double whole) { return whole > 0 ? 100 * part / whole : 0; }

void print_info(const std::string& line);
void print_latency(const Latency& latency, int percentile);
void print_counters(const std::vector<CounterTable>& tables, const Flags& flags, const std::string& device_name);

void write_statistics(const Statistics& statistics, const Flags& flags);
void write_counters(const std::vector<CounterTable>& tables, const Flags& flags);

std::string json_of(const Statistics& statistics);
// `report_type` is one of -report_type's.
std::string json_of(const std::vector<CounterTable>& tables, const std::string& report_type);
// Chrome's trace event format, which Perfetto opens.
std::string trace_of(const Executable& executable, const std::vector<std::unique_ptr<Lane>>& lanes);

}  // namespace ovtrim::benchmark
