#include <filesystem>

#include "apps/ovtrim/benchmark/reports.h"
#include "libcc/usage/csv.h"
#include "libcore/base/file.h"

namespace ovtrim::benchmark {
namespace {

// A semicolon follows every cell, the last one too.
void add_row(std::string& csv, const std::vector<std::string>& cells) {
  for (const std::string& cell : cells) {
    // A comma needs no quotes here, and scripts that split at semicolons would not take them off.
    const bool is_plain = cell.find_first_of(";\"\t\r\n") == std::string::npos && cell.find_first_of("=+-@") != 0;
    if (is_plain) {
      csv += cell;
    } else {
      cc::append_cell(csv, cell);
    }
    csv += ';';
  }
  csv += '\n';
}

std::string cell_of(const Statistic& statistic) {
  if (const auto* real = std::get_if<double>(&statistic.value)) return text("%f", *real);
  if (const auto* integer = std::get_if<int64_t>(&statistic.value)) return text("%ld", *integer);
  return std::get<std::string>(statistic.value);
}

std::string csv_of(const Statistics& statistics) {
  std::string csv;
  for (const Section& section : kSections) {
    if ((statistics.*section.rows).empty()) continue;
    add_row(csv, {section.title});
    for (const Statistic& row : statistics.*section.rows) add_row(csv, {row.label, cell_of(row)});
    csv += '\n';
  }
  if (statistics.groups.empty()) return csv;
  csv += "Group Latencies;\nData shape;Median;Average;Min;Max;\n";
  for (const auto& [shapes, latency] : statistics.groups) {
    add_row(csv, {shapes, text("%.2f", latency.percentile), text("%.2f", latency.average), text("%.2f", latency.min),
                  text("%.2f", latency.max)});
  }
  return csv + '\n';
}

std::string csv_of(const std::vector<CounterTable>& tables, bool has_shares) {
  std::string csv;
  for (const CounterTable& table : tables) {
    const double total = table.real_ms();
    const auto add = [&](std::vector<std::string> cells, double real_ms, double cpu_ms) {
      cells.push_back(text("%.3f", real_ms));
      cells.push_back(text("%.3f", cpu_ms));
      if (has_shares) cells.push_back(text("%.3f", percent(real_ms, total)));
      add_row(csv, cells);
    };
    csv += "layerName;execStatus;layerType;execType;realTime (ms);cpuTime (ms);";
    csv += has_shares ? " %;\n" : "\n";
    for (const LayerCounter& layer : table.layers) {
      if (has_shares && layer.status != LayerStatus::executed) continue;
      add({layer.name, name_of(layer.status), layer.type, layer.kernel}, layer.real_ms, layer.cpu_ms);
    }
    add({"Total", "", "", ""}, total, table.cpu_ms());
    csv += '\n';
  }
  return csv;
}

void store(const Flags& flags, const char* what, const std::string& stem, const std::string& contents) {
  if (!flags.report_folder.empty()) std::filesystem::create_directories(flags.report_folder);
  const std::string path = std::filesystem::path(flags.report_folder) / (stem + (flags.json_stats ? ".json" : ".csv"));
  write_file(path, contents);
  print_info(text("%s report is stored to %s", what, path.c_str()));
}

}  // namespace

void write_statistics(const Statistics& statistics, const Flags& flags) {
  store(flags, "Statistics", "benchmark_report", flags.json_stats ? json_of(statistics) : csv_of(statistics));
}

void write_counters(const std::vector<CounterTable>& tables, const Flags& flags) {
  const bool is_sorted = flags.report_type == "sort_detailed_counters";
  std::vector<CounterTable> written =
      flags.report_type == "average_counters" ? std::vector{CounterTable::mean_of(tables)} : tables;
  for (CounterTable& table : written) table = table.ordered(is_sorted ? "sort" : "no_sort");
  store(flags, "Performance counters", "benchmark_" + flags.report_type + "_report",
        flags.json_stats ? json_of(written, flags.report_type) : csv_of(written, is_sorted));
}

}  // namespace ovtrim::benchmark
