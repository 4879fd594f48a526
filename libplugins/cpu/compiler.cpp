#include "libplugins/cpu/compiler.h"

#include "libplugins/cpu/lowering/cpu_lowering.h"

namespace ovtrim::cpu {

Program compile(const Graph& graph, const Options& options) {
  ProgramBuilder builder;
  CpuLowering(builder, graph, options).lower_block();
  return std::move(builder).finish(graph, "CPU");
}

}  // namespace ovtrim::cpu
