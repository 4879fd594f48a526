#include "libcore/ir/graph_builder.h"
#include "libcore/ir/xml_values.h"

namespace ovtrim::ir {
namespace {

Value& input_of(pugi::xml_node section, const Graph& graph) {
  const std::string name = section.attribute("reference-layer-name").value();
  for (const Node* parameter : graph.parameters) {
    if (name.empty() ? parameter->output().shape.size() == 4 : parameter->name == name) return parameter->output();
  }
  OVTRIM_CHECK(name.empty() && !graph.parameters.empty(), "the model has no input '%s'", name.c_str());
  return graph.parameters[0]->output();
}

// The <mean> of each channel in the order of their ids, or nothing if no channel has one.
std::vector<pugi::xml_node> means_of(pugi::xml_node section) {
  std::map<int64_t, pugi::xml_node> by_id;
  for (int64_t position = 0; const pugi::xml_node channel : section.children("channel")) {
    const int64_t id = channel.attribute("id") ? integer_of(channel, "id") : position;
    if (const pugi::xml_node mean = channel.child("mean")) by_id[id] = mean;
    ++position;
  }
  std::vector<pugi::xml_node> means;
  for (const auto& [id, mean] : by_id) {
    OVTRIM_CHECK(id == std::ssize(means), "channel %zu has no mean", means.size());
    means.push_back(mean);
  }
  return means;
}

// Either a value or a whole plane for each channel.
Constant mean_constant(const std::vector<pugi::xml_node>& means, const Value& input, Weights& weights) {
  const Shape shape = input.shape.to_shape();
  OVTRIM_CHECK(shape.size() >= 2, "the input %s has no channels", to_string(shape).c_str());
  const int channel_axis = shape.size() == 3 ? 0 : 1;
  OVTRIM_CHECK(shape[channel_axis] == std::ssize(means), "it has means for %zu channels, but the input has %ld",
               means.size(), shape[channel_axis]);
  const bool has_planes = !means[0].attribute("value");
  Shape plane(shape.begin() + channel_axis + 1, shape.end());
  if (!has_planes) plane = Shape(plane.size(), 1);
  std::vector<float> values;
  for (const pugi::xml_node mean : means) {
    if (has_planes) {
      const Constant stored =
          weights.constant_at(integer_of(mean, "offset"), integer_of(mean, "size"), input.type, plane);
      std::ranges::copy(stored.floats(), std::back_inserter(values));
    } else {
      values.push_back(static_cast<float>(real_of(mean, "value")));
    }
  }
  plane.insert(0, std::ssize(means));
  return Constant::of(plane, values).converted(input.type);
}

}  // namespace

void apply_pre_process(pugi::xml_node section, Weights& weights, Graph& graph) {
  try {
    const std::vector<pugi::xml_node> means = means_of(section);
    if (means.empty()) return;
    Value& input = input_of(section, graph);
    Value& mean = graph.add_constant(mean_constant(means, input, weights));
    Value& centred = graph.add("Subtract", {&input, &mean});
    mean.producer->name = input.producer->name + "/mean";
    centred.producer->name = input.producer->name + "/subtract_mean";
    input.replace_with(centred, centred.producer);
  } catch (const Error& error) {
    fail("<pre-process>: %s", error.what());
  }
}

}  // namespace ovtrim::ir
