// The one way from IR to a Program: read, optimise for a device, compile. Errors name the file.
#pragma once

#include <string>

#include "apps/library/pipeline_options.h"
#include "libcore/graph/graph.h"
#include "libcore/passes/report.h"
#include "libcore/runtime/program.h"

namespace ovtrim {

// Refuses other kinds of file, a .ovt among them, with the command that would help.
Graph read_model(const std::string& path);

// Leaves the graph that `optimize` writes, and that the device's plugin compiles.
PassReport prepare(Graph& graph, const PipelineOptions& options);

// Takes a prepared graph.
Program compile(const Graph& graph, const PipelineOptions& options);

// All three.
Program compile_model(const std::string& path, const PipelineOptions& options);

// A plugin's part in the pipeline. pipeline_table.cpp lists them.
struct Device {
  PassReport (*prepare)(Graph& graph, const PipelineOptions& options);
  Program (*compile)(const Graph& graph, const PipelineOptions& options);
};

// Compiles for the CPU with other kernels beside the native ones.
struct KernelProvider {
  Program (*compile)(const Graph& graph, const PipelineOptions& options);
};

}  // namespace ovtrim
