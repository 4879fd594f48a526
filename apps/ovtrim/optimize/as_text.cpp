#include "apps/ovtrim/optimize/outcome.h"

namespace ovtrim::cli {
namespace {

std::string grouped(std::optional<double> number) {
  if (!number) return "dynamic";
  std::string digits = text("%.0f", *number);
  for (int place = static_cast<int>(digits.size()) - 3; place > (*number < 0); place -= 3) digits.insert(place, ",");
  return digits;
}

std::string row(const std::string& label, std::optional<double> before, std::optional<double> after) {
  std::string line = text("%-30s %16s %16s", label.c_str(), grouped(before).c_str(), grouped(after).c_str());
  if (before && after && *before > 0 && *before != *after) line += text(" %+8.1f%%", 100 * (*after / *before - 1));
  return line + '\n';
}

std::string table_of(const ModelFigures& before, const ModelFigures& after) {
  std::map<std::string, std::pair<int64_t, int64_t>> ops;
  for (const auto& [type, count] : before.ops) ops[type].first = count;
  for (const auto& [type, count] : after.ops) ops[type].second = count;
  std::string table = text("%-30s %16s %16s\n", "", "before", "after") + row("layers", before.layers, after.layers);
  for (const auto& [type, counts] : ops) table += row("  " + type, counts.first, counts.second);
  return table + row("xml bytes", before.xml_bytes, after.xml_bytes) +
         row("bin bytes", before.bin_bytes, after.bin_bytes) + row("FLOPs", before.flops, after.flops) +
         row("peak activation bytes", before.peak_activation_bytes, after.peak_activation_bytes);
}

const char* explanation_of(DeclinedFold::Reason reason) {
  switch (reason) {
    case DeclinedFold::Reason::threshold: return "above --cf-threshold";
    case DeclinedFold::Reason::budget: return "above --cf-budget";
    case DeclinedFold::Reason::memory: return "too large to compute";
    case DeclinedFold::Reason::rounding: return "its type would round the result";
    default: return "compressed weights";
  }
}

// A compressed model declines a fold for each of its weights, so those share a line.
std::string list_of(const std::vector<DeclinedFold>& folds) {
  std::string lines;
  int64_t compressed = 0;
  for (const DeclinedFold& fold : folds) {
    if (fold.reason == DeclinedFold::Reason::compressed_weights) {
      ++compressed;
      continue;
    }
    lines += text("  %s (%s) would add %ld bytes: %s\n", fold.layer.c_str(), fold.type.c_str(), fold.growth,
                  explanation_of(fold.reason));
  }
  if (compressed > 0)
    lines += text("  %ld would expand compressed or quantised weights; --json lists them\n", compressed);
  return lines.empty() ? "" : "\nFolds declined:\n" + lines;
}

std::string summary_of(const Verification& verification) {
  if (!verification.failure.empty()) return "\nNot verified: " + verification.failure + '\n';
  std::string lines =
      text("\nLargest difference, on %s inputs:\n", verification.seeded.empty() ? "the given" : "seeded");
  for (const auto& [output, largest, relative] : verification.outputs) {
    lines += text("  %s: %.3g (%.3g of its largest value)\n", output.c_str(), largest, relative);
  }
  return lines;
}

}  // namespace

std::string text_of(const Outcome& outcome) {
  std::string page = table_of(outcome.before, outcome.after) + list_of(outcome.report.declined_folds);
  if (const size_t kept = outcome.report.kept_in_f32.size()) {
    page += text("\nKept in f32, because a narrower type would harm them: %zu layers; --json lists them\n", kept);
  }
  if (outcome.verification) page += summary_of(*outcome.verification);
  return page + "\nWrote " + outcome.output + '\n';
}

}  // namespace ovtrim::cli
