#include "apps/ovtrim/cli/json.h"
#include "apps/ovtrim/info/model_info.h"

namespace ovtrim::cli {
namespace {

Json json_of(const std::vector<PortInfo>& ports) {
  Json list = Json::array();
  for (const auto& [names, type, shape] : ports) list.push_back({{"names", names}, {"type", type}, {"shape", shape}});
  return list;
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
  if (!info.problem.empty()) json["problem"] = info.problem;
  return ovtrim::text_of(json);
}

}  // namespace ovtrim::cli
