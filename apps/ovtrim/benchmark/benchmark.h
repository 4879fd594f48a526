// `ovtrim benchmark`: the flags, console lines and report files of OpenVINO's benchmark_app.
#pragma once

#include <string>
#include <vector>

#include "apps/library/pipeline_options.h"

namespace ovtrim::benchmark {

// Names follow benchmark_app's flags. An empty text or a negative number was not given.
struct Flags {
  std::string model;
  PipelineOptions pipeline;
  std::vector<std::string> inputs;
  std::string data_shape, layout;
  int batch = -1;

  int iterations = -1, seconds = -1;
  int requests = -1, streams = -1, threads = 0;
  std::string hint, api;
  int percentile = 50;

  bool counters = false, group_latencies = false;
  std::string counter_order;
  std::string report_type, report_folder;
  bool json_stats = false;
  std::string exec_graph_path, trace_path;

  std::vector<std::pair<std::string, std::string>> as_typed;
};

void run_benchmark(const Flags& flags);

}  // namespace ovtrim::benchmark
