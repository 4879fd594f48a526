#include <cstdio>

#include "apps/ovtrim/benchmark/reports.h"

namespace ovtrim::benchmark {
namespace {

// For a column of 20, on one line, and never inside a character of UTF-8.
std::string shortened(std::string name, size_t kept) {
  std::ranges::replace_if(name, [](unsigned char c) { return c < ' '; }, ' ');
  if (name.size() < 20) return name;
  while (kept > 0 && (name[kept] & 0xC0) == 0x80) --kept;
  return name.substr(0, kept) + "...";
}

void print_layer(const LayerCounter& layer, double total_ms) {
  const double share = percent(layer.real_ms, total_ms);
  const std::string proportion = share < 0.005 ? "proportion: N/A%" : text("proportion: %.2f%%", share);
  std::printf("%-20s %-21slayerType: %-20s %-30s realTime (ms): %-10.3f cpuTime (ms): %-10.3f %-20s",
              shortened(layer.name, 15).c_str(), name_of(layer.status), shortened(layer.type, 17).c_str(),
              ("execType: " + layer.kernel).c_str(), layer.real_ms, layer.cpu_ms, proportion.c_str());
  if (layer.gflops_per_second() > 0) std::printf("GFLOP/s: %.2f", layer.gflops_per_second());
  std::puts("");
}

}  // namespace

void print_info(const std::string& line) {
  std::printf("[ INFO ] %s\n", line.c_str());
  std::fflush(stdout);
}

void print_latency(const Latency& latency, int percentile) {
  const auto print = [](const std::string& label, double value) {
    print_info(text("   %-18s%.2f ms", label.c_str(), value));
  };
  print(percentile == 50 ? "Median:" : text("%d percentile:", percentile), latency.percentile);
  print("Average:", latency.average);
  print("Min:", latency.min);
  print("Max:", latency.max);
}

void print_counters(const std::vector<CounterTable>& tables, const Flags& flags, const std::string& device_name) {
  const bool has_order = !flags.counter_order.empty();
  for (size_t request = 0; request < tables.size(); ++request) {
    print_info(text("%s counts for %zu-th infer request:", has_order ? "Sort performance" : "Performance", request));
    const double total = tables[request].real_ms();
    for (const LayerCounter& layer : tables[request].ordered(has_order ? flags.counter_order : "sort").layers) {
      print_layer(layer, total);
    }
    if (has_order) {
      std::printf("%-25s milliseconds\n", text("Total time: %f", total).c_str());
    } else {
      std::printf("%-25s%.3f milliseconds\n", "Total time: ", total);
      std::printf("%-25s%.3f milliseconds\n", "Total CPU time: ", tables[request].cpu_ms());
    }
    std::printf("\nFull device name: %s\n\n", device_name.c_str());
  }
}

}  // namespace ovtrim::benchmark
