#include "libplugins/cpu/compiler.h"

#include "libcore/lowering/lowering.h"

namespace ovtrim::cpu {
namespace {

class CpuLowering final : public Lowering {
  using Lowering::Lowering;
  uint32_t lower_body(const Graph& body) override { return CpuLowering(builder(), body).lower_block(); }
};

}  // namespace

Program compile(const Graph& graph, const Options& /*options*/) {
  ProgramBuilder builder;
  CpuLowering(builder, graph).lower_block();
  return std::move(builder).finish(graph, "CPU");
}

}  // namespace ovtrim::cpu
