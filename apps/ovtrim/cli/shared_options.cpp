#include "apps/ovtrim/cli/shared_options.h"

#include <filesystem>
#include <utility>

namespace ovtrim::cli {
namespace {

ModelArgument parse_model(const std::string& word) {
  const size_t equals = word.find('=');
  std::error_code ignored;
  if (equals == std::string::npos || word.find('/') < equals || std::filesystem::exists(word, ignored)) {
    return {std::filesystem::path(word).stem(), word};
  }
  OVTRIM_CHECK(equals > 0, "'%s' has no name before its '='", word.c_str());
  return {word.substr(0, equals), word.substr(equals + 1)};
}

}  // namespace

Option& declare_model(Options& options, ModelArgument& model) {
  const auto set = [&](const std::string& word) { model = parse_model(word); };
  return options.add("-m,--model", "[NAME=]MODEL", "The model (required)", Option::kOne, set).required();
}

Option& declare_models(Options& options, std::vector<ModelArgument>& models) {
  return options.add("-m,--model", "[NAME=]MODEL", "The models", Option::kList, [&](const std::string& word) {
    ModelArgument model = parse_model(word);
    for (const ModelArgument& other : models) {
      OVTRIM_CHECK(other.name != model.name, "'%s' and '%s' are both named '%s'; name one with -m NAME=PATH",
                   other.path.c_str(), model.path.c_str(), model.name.c_str());
    }
    models.push_back(std::move(model));
  });
}

void refuse_to_replace(const std::string& model_path, const std::string& output) {
  std::filesystem::path source = model_path;
  std::error_code ignored;
  if (equivalent(source, output, ignored) || equivalent(source.replace_extension(".bin"), output, ignored)) {
    throw UsageError("'" + output + "' is the model itself; choose another output with -o");
  }
}

void declare_pipeline(Options& options, PipelineOptions& pipeline, PipelineOption::Stage last) {
  const std::string outer_group = std::exchange(options.group, "Pipeline");
  for (const PipelineOption& option : pipeline_options()) {
    if (option.stage > last) continue;
    const std::string name = option.name;
    options.add((name == "device" ? "-d,--" : "--") + name, option.value_name ? option.value_name : "", option.help,
                option.value_name ? Option::kRepeatable : Option::kSwitch,
                [&pipeline, name](const std::string& value) { pipeline.set(name, value); });
  }
  options.group = outer_group;
}

void declare_inputs(Options& options, InputOptions& inputs) {
  options.list("--input", "[NAME=]FILE.npy", inputs.files,
               "Inputs; unnamed ones go in the model's order, and missing ones get seeded data");
  options.add("--data-shape", "SHAPES", "The sizes of seeded inputs: [1,3,64,64], or ids[1,8],mask[1,8]", Option::kOne,
              [&](const std::string& value) {
                for (const InputShape& input : parse_input_shapes(value)) input.shape.to_shape();
                inputs.data_shape = value;
              });
}

}  // namespace ovtrim::cli
