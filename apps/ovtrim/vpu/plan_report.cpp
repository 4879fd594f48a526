#include "apps/ovtrim/vpu/plan_report.h"

namespace ovtrim::cli {
namespace {

using vpu::Area;
using vpu::Engine;

std::string memory_table(const vpu::Plan& plan) {
  std::string table = "\nPlanned memory, in bytes\n";
  for (const Area area : {Area::input, Area::output, Area::blob, Area::bss, Area::cmx}) {
    table += text("  %-12s %12ld\n", name_of(area), plan.bytes_in(area));
  }
  table += text("  %-12s %12ld  BSS and CMX\n", "intermediate", plan.intermediate_bytes());
  return table + text("  %-12s %12ld  for all streams, of %ld\n", "DDR", plan.ddr_bytes(), vpu::kDdrBytes);
}

std::string line_of(const vpu::Stage& stage) {
  std::string engine = name_of(stage.engine);
  if (stage.engine == Engine::none) engine = "loop";
  if (stage.engine == Engine::shave) engine += text(" x%d", stage.shaves);
  if (stage.tiling.count() > 1) engine += text(", %ld tiles", stage.tiling.count());
  std::string place = stage.outputs.empty() ? name_of(Area::output) : name_of(stage.outputs[0].location.area);
  if (!stage.outputs.empty() && stage.outputs[0].spill) place += ">BSS";
  std::string layers(2 * static_cast<size_t>(stage.depth), ' ');
  for (const Node* layer : stage.layers) (layers += layer == stage.layers[0] ? "" : "+") += layer->type();
  layers += " '" + stage.layers[0]->name + "'";
  if (!stage.why_not_nce.empty()) layers += ", not on the NCE: " + stage.why_not_nce;
  return text("  %-14s %-7s %-20s %s\n", engine.c_str(), place.c_str(),
              to_string(stage.layers.back()->output().shape).c_str(), layers.c_str());
}

}  // namespace

std::string text_of(const vpu::Plan& plan) {
  std::string out = text("\nMyriad X: %d stream(s), each with %d SHAVEs and %d CMX slices\n", plan.resources.streams,
                         plan.resources.shaves, plan.resources.cmx_slices);
  if (plan.stages.empty()) return out;
  out += text("\nStages\n  %-14s %-7s %-20s %s\n", "runs on", "output", "shape", "layers");
  for (const vpu::Stage& stage : plan.stages) {
    if (stage.engine != Engine::none || !stage.layers[0]->bodies.empty()) out += line_of(stage);
  }
  return out + memory_table(plan);
}

}  // namespace ovtrim::cli
