#include "apps/ovtrim/benchmark/reports.h"

namespace ovtrim::benchmark {

double CounterTable::real_ms() const {
  double sum = 0;
  for (const LayerCounter& layer : layers) sum += layer.real_ms;
  return sum;
}

double CounterTable::cpu_ms() const {
  double sum = 0;
  for (const LayerCounter& layer : layers) sum += layer.cpu_ms;
  return sum;
}

CounterTable CounterTable::ordered(std::string_view order) const {
  CounterTable table = *this;
  if (order == "simple_sort") {
    std::erase_if(table.layers, [](const LayerCounter& layer) { return layer.status == LayerStatus::not_run; });
  }
  if (order != "no_sort") std::ranges::stable_sort(table.layers, std::greater(), &LayerCounter::real_ms);
  return table;
}

CounterTable CounterTable::mean_of(const std::vector<CounterTable>& tables) {
  CounterTable mean = tables[0];
  for (size_t i = 0; i < mean.layers.size(); ++i) {
    LayerCounter& layer = mean.layers[i];
    for (const CounterTable& table : tables) {
      if (table.layers[i].status == LayerStatus::executed) layer = table.layers[i];
    }
    for (const auto figure :
         {&LayerCounter::real_ms, &LayerCounter::cpu_ms, &LayerCounter::runs, &LayerCounter::flops}) {
      layer.*figure = 0;
      for (const CounterTable& table : tables)
        layer.*figure += table.layers[i].*figure / static_cast<double>(tables.size());
    }
  }
  return mean;
}

}  // namespace ovtrim::benchmark
