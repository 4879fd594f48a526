#include "apps/ovtrim/cli/json.h"
#include "apps/ovtrim/info/model_info.h"

namespace ovtrim::cli {
namespace {

Json json_of(const std::vector<PortInfo>& ports) {
  Json list = Json::array();
  for (const auto& [names, type, shape] : ports) list.push_back({{"names", names}, {"type", type}, {"shape", shape}});
  return list;
}

Json json_of(const vpu::Location& location) {
  return {{"area", name_of(location.area)}, {"offset", location.offset}, {"bytes", location.bytes}};
}

Json json_of(const vpu::Stage& stage) {
  Json json{{"engine", name_of(stage.engine)}, {"loop_depth", stage.depth}, {"outputs", Json::array()}};
  for (const Node* layer : stage.layers) {
    json["layers"].push_back(layer->name);
    json["types"].push_back(layer->type());
  }
  if (stage.engine == vpu::Engine::shave) json["shaves"] = stage.shaves;
  if (stage.engine == vpu::Engine::nce) json["tiles"] = stage.tiling.count();
  if (!stage.why_not_nce.empty()) json["why_not_nce"] = stage.why_not_nce;
  for (const vpu::StageOutput& output : stage.outputs) {
    Json& entry = json["outputs"].emplace_back(json_of(output.location));
    if (output.spill) entry["spilled_to"] = json_of(*output.spill);
  }
  return json;
}

Json json_of(const vpu::Plan& plan) {
  Json json{{"streams", plan.resources.streams},
            {"shaves", plan.resources.shaves},
            {"cmx_slices", plan.resources.cmx_slices},
            {"problems", Json::array()}};
  for (const auto& [layer, cause, remedy] : plan.problems) {
    json["problems"].push_back({{"layer", layer ? Json(layer->name) : Json()}, {"cause", cause}, {"remedy", remedy}});
  }
  if (plan.stages.empty()) return json;
  for (int area = 0; area < vpu::kAreaCount; ++area)
    json["memory"][name_of(static_cast<vpu::Area>(area))] = plan.area_bytes[area];
  json["memory"]["intermediate"] = plan.intermediate_bytes();
  json["memory"]["DDR"] = plan.ddr_bytes();
  for (const vpu::Stage& stage : plan.stages) json["stages"].push_back(json_of(stage));
  return json;
}

}  // namespace

std::string json_of(const ModelInfo& info) {
  Json json{{"path", info.path},
            {"name", info.name},
            {"format", info.format},
            {"device", info.device},
            {"inputs", json_of(info.inputs)},
            {"outputs", json_of(info.outputs)},
            {"variables", json_of(info.variables)},
            {"ops", info.ops},
            {"kernels", info.kernels},
            {"unsupported", Json::array()}};
  for (const auto& [kind, bytes] : info.sizes) json["sizes"][kind] = bytes;
  for (const auto& [type, opset, name] : info.unsupported) {
    json["unsupported"].push_back({{"type", type}, {"opset", opset}, {"name", name}});
  }
  if (info.coverage) {
    json["coverage"] = {{"covered", info.coverage->missing.empty()},
                        {"covered_as_ovt", info.coverage->has_all_kernels},
                        {"missing", info.coverage->missing}};
    for (const Isa isa : info.coverage->isas) json["coverage"]["isas"].push_back(name_of(isa));
  }
  if (info.vpu_plan) json["vpu"] = json_of(*info.vpu_plan);
  if (!info.problem.empty()) json["problem"] = info.problem;
  return ovtrim::text_of(json);
}

}  // namespace ovtrim::cli
