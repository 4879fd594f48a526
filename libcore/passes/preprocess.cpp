// Puts Convert, Transpose, a reversal of the channels, Subtract and Multiply before an input. What can join the first
// convolution exactly does so: the reversal and the mean here, the scale in fuse_input_scale().
#include <numeric>

#include "libcore/graph/inference.h"
#include "libcore/graph/interface.h"
#include "libcore/ops/math/attributes.h"
#include "libcore/ops/nn/attributes.h"
#include "libcore/passes/inputs.h"
#include "libcore/passes/passes.h"
#include "libcore/passes/rewriting/building.h"
#include "libcore/passes/rewriting/matching.h"
#include "libcore/passes/rewriting/weights.h"

namespace ovtrim::passes {
namespace {

Node& choose_input(const Graph& graph, const std::string& name) {
  if (!name.empty()) return find_input(graph, name);
  std::vector<Node*> images = graph.parameters;
  if (images.size() > 1) std::erase_if(images, [](const Node* input) { return rank_of(input->output()) != 4; });
  OVTRIM_CHECK(images.size() == 1, "say which input to preprocess, as in --mean NAME[...]; the model has %s",
               list_inputs(graph).c_str());
  return *images[0];
}

// Unless the model or the user says, an image has its channels where there are at most four, and else after the batch.
std::string model_layout_of(const Value& input, const Preprocessing& steps) {
  std::string layout = steps.model_layout.empty() ? layout_of(input) : steps.model_layout;
  const int rank = rank_of(input);
  if (!layout.empty() || rank < 2 || rank > 5) return layout;
  const auto is_few = [&](int axis) { return input.shape[axis].max <= 4; };
  const bool lacks_batch = rank == 3 && !steps.layout.empty() && !steps.layout.contains('N');
  layout = std::string(lacks_batch ? "" : "N") + std::string("DHW").substr(5 - rank - lacks_batch);
  const int after_batch = lacks_batch ? 0 : 1;
  return layout.insert(is_few(rank - 1) && !is_few(after_batch) ? rank - 1 : after_batch, "C");
}

class Preprocessor {
 public:
  Preprocessor(Graph& graph, const Preprocessing& steps)
      : graph_(graph),
        steps_(steps),
        parameter_(choose_input(graph, steps.input)),
        model_type_(parameter_.output().type),
        shape_(parameter_.output().shape),
        layout_(model_layout_of(parameter_.output(), steps)),
        uses_(parameter_.output().uses()),
        value_(&parameter_.output()) {}

  void run() {
    std::vector<float> mean = per_channel(steps_.mean, "--mean");
    std::vector<float> scale = per_channel(steps_.scale, "--scale");
    const bool has_arithmetic = !mean.empty() || !scale.empty();
    OVTRIM_CHECK(!has_arithmetic || is_real(model_type_), "--mean and --scale need an input of reals, but '%s' is %s",
                 parameter_.name.c_str(), name_of(model_type_));
    Node* convolution = first_convolution();

    change_parameter();
    if (!mean.empty() && convolution && is_unpadded(*convolution)) {
      subtract_after(*convolution, mean, scale);
      mean.clear();
    }
    if (steps_.reverse_channels) {
      reverse_channels(convolution);
      if (convolution) std::ranges::reverse(mean);
      if (convolution) std::ranges::reverse(scale);
    }
    if (has_arithmetic) convert_to(ElementType::f32);
    if (!mean.empty()) value_ = &graph_.add("Subtract", {value_, &channel_constant(mean)});
    for (float& divisor : scale) divisor = 1 / divisor;
    if (!scale.empty()) value_ = &graph_.add("Multiply", {value_, &channel_constant(scale)});
    convert_to(model_type_);
    for (const Use use : uses_) use.node->set_input(use.input, *value_);
  }

 private:
  int channel_axis() const {
    const size_t axis = layout_.find('C');
    OVTRIM_CHECK(
        axis != std::string::npos && std::ssize(layout_) == shape_.size() && shape_[axis].is_static(),
        "cannot tell the channels of input '%s' %s: give its layout as in --input-layout NHWC:NCHW, and a fixed "
        "number of channels with --shape",
        parameter_.name.c_str(), to_string(shape_).c_str());
    return static_cast<int>(axis);
  }

  int64_t channels() const { return shape_[channel_axis()].min; }

  const std::vector<float>& per_channel(const std::vector<float>& values, const char* option) const {
    OVTRIM_CHECK(values.size() <= 1 || std::ssize(values) == channels(),
                 "%s has %zu values, but input '%s' has %ld channels", option, values.size(), parameter_.name.c_str(),
                 channels());
    return values;
  }

  Value& channel_constant(const std::vector<float>& values) {
    Shape shape(values.size() == 1 ? 0 : shape_.size(), 1);
    if (values.size() > 1) shape[channel_axis()] = std::ssize(values);
    return graph_.add_constant(Constant::of(shape, values));
  }

  // The input's only consumer, if that is a convolution with plain or f16 weights of its own.
  Node* first_convolution() const {
    Node* node = parameter_.output().sole_consumer();
    if (!node || !node->is("Convolution") || layout_.find('C') != 1) return nullptr;
    const Constant* weights = stored_constant(node->input(1));
    return weights && is_real(weights->type) && private_weights(node->input(1)) ? node : nullptr;
  }

  void convert_to(ElementType type) {
    if (value_->type != type) value_ = &graph_.add("Convert", {value_}, ConvertAttributes{type});
  }

  void change_parameter() {
    auto& attributes = parameter_.attributes<ParameterAttributes>();
    attributes.type = steps_.type == ElementType::dynamic ? input_type(graph_, parameter_) : steps_.type;
    Shape order;
    if (!steps_.layout.empty()) {
      OVTRIM_CHECK(std::ssize(layout_) == shape_.size() && std::ranges::is_permutation(layout_, steps_.layout) &&
                       std::ranges::all_of(layout_, [&](char axis) { return std::ranges::count(layout_, axis) == 1; }),
                   "--input-layout %s does not rearrange the axes of input '%s' %s, whose layout is '%s'; name both, "
                   "as in NHWC:NCHW",
                   steps_.layout.c_str(), parameter_.name.c_str(), to_string(shape_).c_str(), layout_.c_str());
      for (const char axis : layout_) order.push_back(static_cast<int64_t>(steps_.layout.find(axis)));
      for (int axis = 0; axis < order.size(); ++axis) attributes.shape[order[axis]] = shape_[axis];
      set_layout(*value_, steps_.layout);
    }
    infer(parameter_);
    if (!is_identity(order))
      value_ = &graph_.add("Transpose", {value_, &graph_.add_constant(Constant::list({order.begin(), order.end()}))});
  }

  Value& add_reversal(Value& data, int axis) {
    std::vector<int64_t> indices(channels());
    std::iota(indices.rbegin(), indices.rend(), 0);
    return graph_.add("Gather", {&data, &graph_.add_constant(Constant::list(indices)),
                                 &graph_.add_constant(Constant::scalar(ElementType::i64, axis))});
  }

  // Folding takes a Gather into the weights.
  void reverse_channels(Node* convolution) {
    if (convolution) return convolution->set_input(1, add_reversal(convolution->input(1), 1));
    value_ = &add_reversal(*value_, channel_axis());
  }

  // Padding would stand for the mean instead of for 0.
  bool is_unpadded(const Node& convolution) const {
    const auto& window = convolution.attributes<ConvolutionAttributes>();
    const auto is_zero = [](int64_t pad) { return pad == 0; };
    return model_type_ == ElementType::f32 &&
           (window.auto_pad == AutoPad::valid ||
            (window.auto_pad == AutoPad::explicit_pads && std::ranges::all_of(window.pads_begin, is_zero) &&
             std::ranges::all_of(window.pads_end, is_zero)));
  }

  void subtract_after(Node& convolution, const std::vector<float>& mean, const std::vector<float>& scale) {
    const Constant& weights = *stored_constant(convolution.input(1));
    const std::vector<float> values = weights.floats();
    const int64_t taps = element_count(weights.shape, 2);
    std::vector<double> bias(weights.shape[0]);
    for (int64_t i = 0; i < std::ssize(values); ++i) {
      const int64_t channel = i / taps % weights.shape[1];
      const double divisor = scale.empty() ? 1 : scale[channel % scale.size()];
      bias[i / taps / weights.shape[1]] -= values[i] * (mean[channel % mean.size()] / divisor);
    }
    Shape shape(weights.shape.size(), 1);
    shape[1] = weights.shape[0];
    Value& shift = graph_.add_constant(Constant::of(shape, bias).converted(ElementType::f32));
    Value& sum = graph_.add("Add", {&convolution.output(), &shift});
    convolution.output().replace_with(sum, sum.producer);
    sum.names = std::exchange(convolution.output().names, {});
  }

  Graph& graph_;
  const Preprocessing& steps_;
  Node& parameter_;
  ElementType model_type_;
  PartialShape shape_;
  std::string layout_;
  std::vector<Use> uses_;
  Value* value_;  // the input after the steps so far
};

}  // namespace

int64_t preprocess(Graph& graph, const PassOptions& options, PassReport& /*report*/) {
  const auto unnamed = std::ranges::find(options.preprocessing, "", &Preprocessing::input);
  const Preprocessing shared = unnamed == options.preprocessing.end() ? Preprocessing{} : *unnamed;
  for (Preprocessing steps : options.preprocessing) {
    if (steps.input.empty() && options.preprocessing.size() > 1) continue;
    if (steps.type == ElementType::dynamic) steps.type = shared.type;
    if (steps.layout.empty()) std::tie(steps.layout, steps.model_layout) = std::tie(shared.layout, shared.model_layout);
    if (steps.mean.empty()) steps.mean = shared.mean;
    if (steps.scale.empty()) steps.scale = shared.scale;
    steps.reverse_channels |= shared.reverse_channels;
    Preprocessor(graph, steps).run();
  }
  return std::ssize(options.preprocessing);
}

}  // namespace ovtrim::passes
