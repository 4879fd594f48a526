#include "apps/ovtrim/info/model_info.h"
#include "apps/ovtrim/vpu/plan_report.h"

namespace ovtrim::cli {
namespace {

// Indented, and broken into lines between items.
std::string wrapped(const std::vector<std::string>& items) {
  constexpr size_t kWidth = 100;
  std::string lines;
  size_t line_start = 0;
  for (const std::string& item : items) {
    if (!lines.empty()) lines += ',';
    if (lines.empty() || lines.size() - line_start + item.size() > kWidth) {
      line_start = lines.size();
      lines += "\n ";
    }
    lines += ' ' + item;
  }
  return lines + '\n';
}

std::string table_of(const char* title, const std::vector<PortInfo>& ports) {
  std::string table = ports.empty() ? "" : text("\n%s\n", title);
  size_t width = 0;
  for (const PortInfo& port : ports) width = std::max(width, port.names.empty() ? 1 : port.names[0].size());
  for (size_t index = 0; index < ports.size(); ++index) {
    const auto& [names, type, shape] = ports[index];
    table += text("  %zu  %-*s  %-4s %s", index, static_cast<int>(width), names.empty() ? "-" : names[0].c_str(),
                  type.c_str(), shape.c_str());
    for (size_t i = 1; i < names.size(); ++i) table += (i == 1 ? "  also named " : ", ") + names[i];
    table += '\n';
  }
  return table;
}

std::string text_of(const Coverage& coverage) {
  std::string isas;
  for (const Isa isa : coverage.isas) isas += text("%s%s", isas.empty() ? "" : ", ", name_of(isa));
  if (coverage.missing.empty()) return "\nThe usage covers this model, on " + isas + ".\n";
  return text("\nThe usage %s, on %s. It lacks:",
              coverage.has_all_kernels ? "covers this model only as a .ovt" : "does not cover this model",
              isas.c_str()) +
         wrapped(coverage.missing);
}

}  // namespace

std::string text_of(const ModelInfo& info) {
  const std::string name = info.name.empty() ? "" : "'" + info.name + "', ";
  std::string out =
      text("%s: %s%s, for the %s\n", info.path.c_str(), name.c_str(), info.format.c_str(), info.device.c_str());
  out += table_of("Inputs", info.inputs) + table_of("Outputs", info.outputs) + table_of("State", info.variables);

  std::vector<std::pair<std::string, int>> by_count(info.ops.begin(), info.ops.end());
  std::ranges::stable_sort(by_count, std::greater(), &std::pair<std::string, int>::second);
  std::vector<std::string> ops;
  int layers = 0;
  for (const auto& [type, count] : by_count) {
    ops.push_back(text("%s %d", type.c_str(), count));
    layers += count;
  }
  if (layers > 0) out += text("\nLayers: %d, of %zu types", layers, ops.size()) + wrapped(ops);
  if (!info.kernels.empty()) out += text("\nKernels: %zu", info.kernels.size()) + wrapped(info.kernels);

  out += "\nBytes\n";
  for (const auto& [kind, bytes] : info.sizes) out += text("  .%s %12ld\n", kind.c_str(), bytes);
  if (!info.unsupported.empty()) out += "\nUnsupported layers\n";
  for (const auto& [type, opset, layer] : info.unsupported)
    out += text("  %s (%s): %s\n", type.c_str(), opset.c_str(), layer.c_str());
  if (info.vpu_plan) out += text_of(*info.vpu_plan);
  return info.coverage ? out + text_of(*info.coverage) : out;
}

}  // namespace ovtrim::cli
