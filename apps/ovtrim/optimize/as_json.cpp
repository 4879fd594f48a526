#include <cmath>

#include "apps/ovtrim/cli/json.h"
#include "apps/ovtrim/optimize/outcome.h"

namespace ovtrim::cli {
namespace {

template <class T>
Json or_null(const std::optional<T>& number) {
  return number ? Json(*number) : Json();
}

// JSON has no infinity, and null would read as no difference.
Json or_text(double number) { return std::isfinite(number) ? Json(number) : Json("inf"); }

Json json_of(const ModelFigures& figures) {
  return {{"layers", figures.layers},        {"ops", figures.ops},
          {"xml_bytes", figures.xml_bytes},  {"bin_bytes", figures.bin_bytes},
          {"flops", or_null(figures.flops)}, {"peak_activation_bytes", or_null(figures.peak_activation_bytes)}};
}

Json json_of(const Verification& verification) {
  if (!verification.failure.empty()) return {{"failure", verification.failure}};
  Json outputs = Json::array();
  for (const auto& [output, largest, relative] : verification.outputs) {
    outputs.push_back(
        {{"name", output}, {"largest_difference", or_text(largest)}, {"relative_difference", or_text(relative)}});
  }
  return {{"seeded", !verification.seeded.empty()}, {"outputs", outputs}};
}

}  // namespace

std::string json_of(const Outcome& outcome) {
  constexpr const char* kReasons[] = {"threshold", "budget", "compressed_weights", "memory", "rounding"};
  Json folds = Json::array();
  for (const DeclinedFold& fold : outcome.report.declined_folds) {
    folds.push_back({{"layer", fold.layer},
                     {"type", fold.type},
                     {"bytes", fold.growth},
                     {"reason", kReasons[static_cast<int>(fold.reason)]}});
  }
  Json passes = Json::array();
  for (const PassRecord& pass : outcome.report.passes) {
    passes.push_back(
        {{"name", pass.name}, {"runs", pass.runs}, {"rewrites", pass.rewrites}, {"seconds", pass.seconds}});
  }
  Json json{{"model", outcome.model},
            {"output", outcome.output},
            {"before", json_of(outcome.before)},
            {"after", json_of(outcome.after)},
            {"declined_folds", folds},
            {"kept_in_f32", outcome.report.kept_in_f32},
            {"passes", passes}};
  if (outcome.verification) json["verification"] = json_of(*outcome.verification);
  return ovtrim::text_of(json);
}

}  // namespace ovtrim::cli
