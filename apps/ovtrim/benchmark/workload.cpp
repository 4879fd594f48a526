#include "apps/ovtrim/benchmark/workload.h"

#include <filesystem>

#include "apps/library/ports.h"
#include "apps/ovtrim/benchmark/input_files.h"
#include "apps/runner/inputs.h"
#include "libcc/usage/csv.h"
#include "libcore/ir/spelling.h"

namespace ovtrim::benchmark {
namespace {

// One "name[a][b]" of a flag, as the name and what stands in each pair of brackets.
struct Bracketed {
  std::string name;
  std::vector<std::string> values;
};

std::vector<Bracketed> parse_bracketed(std::string_view spelling, const char* flag) {
  std::vector<Bracketed> items;
  for (std::string_view rest = spelling; !rest.empty();) {
    const size_t open = rest.find('[');
    const size_t close = rest.find(']');
    OVTRIM_CHECK(open < close && close != std::string_view::npos, "%s: write '%s' as [...] or as NAME[...],NAME[...]",
                 flag, std::string(spelling).c_str());
    if (open > 0 || items.empty()) {
      const size_t start = rest.find_first_not_of(", ");
      items.push_back({std::string(rest.substr(start, open - start))});
    }
    items.back().values.emplace_back(rest.substr(open + 1, close - open - 1));
    rest.remove_prefix(close + 1);
  }
  return items;
}

// The values of a flag for each input. A lone item without a name is for all of them, and several go in order.
std::vector<std::vector<std::string>> values_by_input(const std::vector<InputInfo>& inputs, std::string_view spelling,
                                                      const char* flag) {
  const std::vector<Bracketed> items = parse_bracketed(spelling, flag);
  std::vector<std::vector<std::string>> values(inputs.size());
  for (size_t position = 0; position < items.size(); ++position) {
    const auto& [name, given] = items[position];
    bool is_used = false;
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (name.empty() ? items.size() > 1 && i != position : !ir::contains(inputs[i].names, name)) continue;
      values[i] = given;
      is_used = true;
    }
    OVTRIM_CHECK(is_used, "%s: the model has no input '%s'; `ovtrim info` lists its inputs", flag, name.c_str());
  }
  return values;
}

std::string stated_layout(const Node& parameter) {
  for (const Annotation& entry : parameter.output().rt_info) {
    for (const auto& [key, value] : entry.attributes) {
      if (ir::is_layout(entry) && key == "layout") return value;
    }
  }
  return "";
}

// benchmark_app takes a tensor of rank 3 or 4 for an image. With -b, the first axis of any is the batch.
std::string assumed_layout(const PartialShape& shape, bool is_batched) {
  if (shape.size() == 4) return shape[3].max <= 4 && shape[1].max > 4 ? "NHWC" : "NCHW";
  if (is_batched) return shape.size() > 1 ? "N" : "";
  if (shape.size() == 3) return shape[2].max <= 4 && shape[0].max > 4 ? "HWC" : "CHW";
  return "";
}

void settle_layouts(std::vector<InputInfo>& inputs, const Graph* graph, const Flags& flags) {
  const auto given = values_by_input(inputs, flags.layout, "-layout");
  for (size_t i = 0; i < inputs.size(); ++i) {
    std::string& layout = inputs[i].layout;
    if (graph) layout = stated_layout(*graph->parameters[i]);
    if (!given[i].empty()) layout = given[i][0];
    if (layout.empty()) layout = assumed_layout(inputs[i].shape, flags.batch > 0);
    std::erase_if(layout, [](char c) { return c == '[' || c == ']' || c == ',' || c == ' '; });
    if (const size_t dots = layout.find("..."); dots != std::string::npos) {
      layout.replace(dots, 3, std::max<int64_t>(inputs[i].shape.size() + 3 - std::ssize(layout), 0), '?');
    }
    OVTRIM_CHECK(given[i].empty() || std::ssize(layout) == inputs[i].shape.size(),
                 "-layout: [%s] does not fit the shape %s", layout.c_str(), to_string(inputs[i].shape).c_str());
    layout.resize(std::min<size_t>(layout.size(), inputs[i].shape.size()));
    for (char& letter : layout) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  }
}

std::vector<std::string> files_in(std::string_view list) {
  std::vector<std::string> files;
  for (const std::string_view item : cc::split(list, ',')) {
    if (!std::filesystem::is_directory(item)) {
      files.emplace_back(item);
      continue;
    }
    const int64_t first = std::ssize(files);
    for (const auto& entry : std::filesystem::directory_iterator(item)) {
      if (is_input_file(entry.path())) files.push_back(entry.path());
    }
    OVTRIM_CHECK(std::ssize(files) > first, "-i: '%s' holds no .npy, .bin or .bmp file", std::string(item).c_str());
    std::sort(files.begin() + first, files.end());
  }
  return files;
}

// Files without an input's name are dealt out in turn to the inputs that have none.
std::vector<std::vector<std::string>> files_by_input(const std::vector<InputInfo>& inputs, const Flags& flags) {
  std::vector<std::vector<std::string>> files(inputs.size());
  std::vector<std::string> unnamed;
  for (const std::string& word : flags.inputs) {
    std::vector<std::string>* target = &unnamed;
    size_t prefix = 0;
    for (size_t i = 0; i < inputs.size(); ++i) {
      for (const std::string& name : inputs[i].names) {
        if (name.size() < prefix || !word.starts_with(name + ":")) continue;
        target = &files[i];
        prefix = name.size() + 1;
      }
    }
    for (std::string& file : files_in(word.substr(prefix))) target->push_back(std::move(file));
  }
  std::vector<std::vector<std::string>*> without;
  for (auto& list : files) {
    if (list.empty()) without.push_back(&list);
  }
  OVTRIM_CHECK(unnamed.empty() || !without.empty(), "-i: no input is left for '%s'", unnamed[0].c_str());
  for (size_t i = 0; i < unnamed.size(); ++i) without[i % without.size()]->push_back(unnamed[i]);
  return files;
}

template <class T>
const T& cycled(const std::vector<T>& items, size_t index) {
  return items[index % items.size()];
}

// The shape that the flags leave for an input, in one set.
PartialShape wanted_shape(const InputInfo& input, const std::vector<std::string>& data_shapes, size_t set, int batch) {
  PartialShape shape = input.shape;
  if (!data_shapes.empty()) {
    shape = parse_partial_shape(cycled(data_shapes, set)).to_shape();
    OVTRIM_CHECK(input.shape.contains(shape.to_shape()), "-data_shape %s does not fit the input's shape %s; %s",
                 to_string(shape).c_str(), to_string(input.shape).c_str(), "-shape changes that");
  }
  if (const int axis = input.axis_of('N'); batch > 0 && axis >= 0) {
    OVTRIM_CHECK(shape[axis].contains(batch), "-b %d does not fit the shape %s", batch, to_string(shape).c_str());
    shape[axis] = batch;
  }
  return shape;
}

InputSet make_input_set(Request& request, const std::vector<InputInfo>& inputs, const std::vector<PartialShape>& shapes,
                        const std::vector<std::string>& files) {
  const Program& program = request.program();
  InputSet set{std::vector<Constant>(inputs.size())};
  for (int i = 0; i < std::ssize(inputs); ++i) {
    if (files[i] == "image_info" || files[i] == "random") continue;
    set.tensors[i] = read_input_file(program, i, files[i], shapes[i], inputs[i].layout);
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (files[i] != "image_info") continue;
    const auto image = std::ranges::find_if(inputs, [](const InputInfo& each) { return each.axis_of('W') >= 0; });
    OVTRIM_CHECK(image != inputs.end(), "-i: image_info needs another input that is an image");
    set.tensors[i] =
        image_info(shapes[i], shapes[image - inputs.begin()], image->layout).converted(program.inputs()[i].type);
  }
  const bool is_settled = std::ranges::all_of(shapes, &PartialShape::is_static);
  if (!is_settled) {
    Trial trial = trial_run(request, set.tensors, shapes);
    OVTRIM_CHECK(trial.succeeded(), "%s", trial.failure.c_str());
    set.tensors = std::move(trial.inputs);
  }
  bool has_batch = false;
  for (int i = 0; i < std::ssize(inputs); ++i) {
    Constant& tensor = set.tensors[i];
    if (tensor.type == ElementType::dynamic) tensor = seeded_tensor(program.inputs()[i].type, shapes[i].to_shape(), i);
    const int axis = inputs[i].axis_of('N');
    if (axis >= 0 && !std::exchange(has_batch, true)) set.frames = tensor.shape[axis];
    set.shapes +=
        text("%s%s: %s", i ? " " : "", first_name(program, program.inputs()[i]), to_string(tensor.shape).c_str());
  }
  return set;
}

}  // namespace

std::vector<InputInfo> describe_inputs(const Program& program, const Graph* graph, const Flags& flags) {
  std::vector<InputInfo> inputs;
  for (const Port& port : program.inputs()) inputs.push_back({names_of(program, port), program.shape_of(port)});
  settle_layouts(inputs, graph, flags);
  return inputs;
}

std::vector<InputShape> shapes_with_batch(const Graph& graph, const Flags& flags) {
  std::vector<InputInfo> inputs;
  for (const Node* parameter : graph.parameters)
    inputs.push_back({parameter->output().names, parameter->output().shape});
  size_t next = 0;
  for (const InputShape& given : flags.pipeline.passes.shapes) {
    const auto is_named = [&](const InputInfo& input) { return ir::contains(input.names, given.input); };
    const size_t index = given.input.empty() ? next++ : std::ranges::find_if(inputs, is_named) - inputs.begin();
    OVTRIM_CHECK(index < inputs.size(), "-shape: the model has no input '%s'", given.input.c_str());
    inputs[index].shape = given.shape;
  }
  settle_layouts(inputs, &graph, flags);
  std::vector<InputShape> shapes;
  bool has_batch = false;
  for (InputInfo& input : inputs) {
    if (const int axis = input.axis_of('N'); axis >= 0) {
      input.shape[axis] = flags.batch;
      has_batch = true;
    }
    shapes.push_back({"", input.shape});
  }
  OVTRIM_CHECK(has_batch, "-b: no input has a batch axis; name it with -layout, as in -layout '[NC]'");
  return shapes;
}

std::vector<InputSet> make_input_sets(Request& request, const std::vector<InputInfo>& inputs, const Flags& flags) {
  const auto data_shapes = values_by_input(inputs, flags.data_shape, "-data_shape");
  const auto files = files_by_input(inputs, flags);
  // Every set stays in memory, so a folder of any size gives only its first files.
  constexpr size_t kMostFiles = 64;
  size_t count = 1;
  for (size_t i = 0; i < inputs.size(); ++i) {
    count = std::max({count, data_shapes[i].size(), std::min(files[i].size(), kMostFiles)});
  }
  std::vector<InputSet> sets;
  for (size_t set = 0; set < count; ++set) {
    std::vector<PartialShape> shapes;
    std::vector<std::string> set_files;
    for (size_t i = 0; i < inputs.size(); ++i) {
      shapes.push_back(wanted_shape(inputs[i], data_shapes[i], set, flags.batch));
      set_files.push_back(files[i].empty() ? "random" : cycled(files[i], set));
    }
    sets.push_back(make_input_set(request, inputs, shapes, set_files));
  }
  return sets;
}

}  // namespace ovtrim::benchmark
