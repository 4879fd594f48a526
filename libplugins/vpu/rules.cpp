#include "libplugins/vpu/rules.h"

#include "libcore/graph/control_flow.h"
#include "libcore/ops/nn/attributes.h"
#include "libplugins/vpu/op_families.h"
#include "libplugins/vpu/phases.h"

namespace ovtrim::vpu {
namespace {

constexpr int kMaxDeviceRank = 8;

constexpr std::string_view kImplemented =
    "Convolution GroupConvolution ConvolutionBackpropData GroupConvolutionBackpropData MaxPool AvgPool MatMul Add "
    "Subtract Multiply Divide Power Maximum Minimum SquaredDifference FloorMod Equal NotEqual Greater GreaterEqual "
    "Less "
    "LessEqual LogicalAnd LogicalOr LogicalXor LogicalNot Xor Select Relu PRelu Clamp Elu Sigmoid Tanh Gelu Mish Swish "
    "HSwish SoftPlus Softmax Exp Log Erf Floor Ceiling Round Abs MVN LRN GRN NormalizeL2 BatchNormInference ReduceSum "
    "ReduceMean ReduceMax ReduceMin ReduceProd ReduceLogicalAnd ReduceLogicalOr Reshape Squeeze Unsqueeze Transpose "
    "Concat Split VariadicSplit StridedSlice Pad Tile Broadcast Convert Interpolate ReverseSequence Gather GatherND "
    "GatherElements ScatterUpdate ScatterElementsUpdate OneHot TopK NonZero NonMaxSuppression LSTMCell LSTMSequence "
    "TensorIterator Loop DetectionOutput PriorBox PriorBoxClustered Proposal ROIPooling PSROIPooling ROIAlign "
    "RegionYolo ReorgYolo CTCGreedyDecoder CTCGreedyDecoderSeqLen ShapeOf Parameter Result";

// Ops that are no more than a few of the above.
constexpr std::string_view kDecomposable =
    "Negative Sqrt HSigmoid Mod ReduceL1 ReduceL2 LogSoftmax DepthToSpace SpaceToDepth BatchToSpace SpaceToBatch "
    "ShuffleChannels ExtractImagePatches Slice ConvertLike Identity GroupNormalization ScaledDotProductAttention";

constexpr std::string_view kMayBeDynamic =
    "Add Subtract Multiply Divide Power Maximum Minimum Equal Greater Less Select Convert Clamp Floor Ceiling Round "
    "Log "
    "Relu Sigmoid Softmax Exp Sqrt Abs HSwish LogicalNot ScatterUpdate ScatterElementsUpdate Gather GatherND "
    "GatherElements Reshape Squeeze Unsqueeze Transpose Concat Split VariadicSplit StridedSlice Slice Broadcast MatMul "
    "ROIAlign TopK NonZero NonMaxSuppression Loop ReduceSum ReduceMean ReduceMax ReduceMin ReduceProd ReduceLogicalAnd "
    "ReduceLogicalOr Identity Parameter Result";

constexpr std::string_view kTakeIntegers =
    "Add Subtract Multiply Divide Maximum Minimum Equal GreaterEqual Select Abs Convert Identity";

bool is_bounded(const Value* value) {
  return value->shape.has_rank() && std::ranges::all_of(value->shape, &Dim::is_bounded);
}
bool is_static(const Value* value) { return value->shape.is_static(); }

bool is_dynamic_past_the_batch(const Value* value) {
  const PartialShape& shape = value->shape;
  return !shape.has_rank() || !element_count(shape, 1).is_static();
}

std::vector<const Value*> outputs_of(const Node& node) {
  std::vector<const Value*> outputs;
  for (int i = 0; i < node.output_count(); ++i) outputs.push_back(&node.output(i));
  return outputs;
}

class LayerCheck {
 public:
  LayerCheck(const Node& node, bool is_in_body, std::vector<Problem>& problems)
      : node_(node), outputs_(outputs_of(node)), is_in_body_(is_in_body), problems_(problems) {}

  // Returns whether the outputs are bounded.
  bool run() {
    const bool bounded = std::ranges::all_of(outputs_, is_bounded);
    // Only where a bound is first missing, since all later layers lack it for the same reason.
    if (!bounded && std::ranges::all_of(node_.inputs(), is_bounded) && !(is_in_body_ && node_.is("Parameter"))) {
      report_missing_bound();
    }
    if (!is_one_of(node_, kImplemented) && !is_one_of(node_, kDecomposable) &&
        !node_.type().starts_with("ExperimentalDetectron")) {
      report_missing_implementation();
      return bounded;
    }
    check_types();
    check_attributes();
    if (!std::ranges::all_of(outputs_, is_static)) check_dynamic();
    if (!node_.bodies.empty()) check_loop();
    return bounded;
  }

 private:
  void report(const std::string& fault, std::string remedy) {
    problems_.push_back({&node_, std::string(node_.type()) + ' ' + fault, std::move(remedy)});
  }

  void report_missing_bound() {
    if (!node_.is("Parameter")) {
      return report("has an output whose size has no upper bound, so no memory can be reserved for it",
                    "make the inputs that decide its size constant, or fix the model's shapes with --shape");
    }
    PartialShape example = node_.output().shape;
    for (int axis = 0; axis < example.size(); ++axis) {
      constexpr int64_t kUsualBatch = 8;
      constexpr int64_t kUsualSize = 224;
      if (example[axis].is_bounded()) continue;
      const int64_t least = std::max<int64_t>(example[axis].min, 1);
      example[axis] = axis == 0 ? Dim(least, least * kUsualBatch) : std::max(least, kUsualSize);
    }
    report(text("has the shape %s, which has no upper bound, so no memory can be reserved for it",
                to_string(node_.output().shape).c_str()),
           example.has_rank() ? text("give sizes or bounds, such as --shape '%s'", to_string(example).c_str())
                              : "give its shape with --shape");
  }

  void report_missing_implementation() {
    if (node_.is("FakeQuantize"))
      return report("makes it an int8 model, and the device computes in f16 only",
                    "use the FP32 or FP16 model from before quantisation");
    const bool is_state = node_.is_any_of({"ReadValue", "Assign"});
    report("has no implementation on the device",
           is_state ? "export the model with its state as ordinary inputs and outputs"
                    : "export the model without it, or cut the model there and run the rest on the CPU");
  }

  void check_types() {
    const auto is_narrow = [](const Value* value) {
      return bits_of(value->type) < 16 && value->type != ElementType::boolean;
    };
    const auto is_integral = [](const Value* value) { return is_integer(value->type); };
    if (node_.is("Parameter")) {
      if (!is_in_body_ && is_narrow(outputs_[0]) && outputs_[0]->type != ElementType::u8) {
        report(text("is %s, which the device does not take", name_of(outputs_[0]->type)),
               "make the input f32, f16, i32 or u8 with --input-type");
      }
    } else if (is_element_wise(node_) && !is_one_of(node_, kTakeIntegers) &&
               std::ranges::any_of(node_.inputs(), is_integral)) {
      report("has integer inputs, but the device runs it on f16 only",
             "convert its inputs to a real type in the model");
    } else if (node_.op().definition->types != TypeSet::ANY && node_.op().definition->types != TypeSet::NONE &&
               std::ranges::any_of(outputs_, is_narrow)) {
      report("computes in 8 bits or fewer, but the device has only f16 and i32",
             "convert its inputs to f32 or i32 in the model");
    }
  }

  void check_attributes() {
    const PartialShape& shape = node_.output().shape;
    if (shape.size() > kMaxDeviceRank) {
      report(text("has more than %d axes", kMaxDeviceRank), "merge axes with a Reshape in the model");
    }
    if (node_.is("Pad") && shape.has_rank() && shape.size() != 4) {
      report("runs on 4 axes only", "reshape to 4 axes around it in the model");
    }
    if (is_convolution(node_) && shape.size() > 4 && !node_.is("Convolution")) {
      report("is 3-D, which the device can do only for a plain Convolution",
             "express it with 2-D or ungrouped convolutions");
    }
    if (node_.is("MaxPool") && node_.output_count() > 1 && !node_.output(1).uses().empty()) {
      report("has no output of indices on the device", "export the model without using them");
    }
    if (node_.is_any_of({"MaxPool", "AvgPool"}) &&
        std::ranges::any_of(node_.attributes<PoolAttributes>().window.dilations, [](int64_t gap) { return gap > 1; })) {
      report("cannot be dilated on the device", "export the model with a plain window");
    }
  }

  void check_dynamic() {
    if (is_one_of(node_, kMayBeDynamic)) return;
    if (std::ranges::any_of(outputs_, is_dynamic_past_the_batch)) {
      return report("has a dynamic size other than the batch, but needs static shapes on the device",
                    "fix the image size or length with --shape, and compile once for each size");
    }
    report("has a dynamic batch that no Loop could take over, but needs static shapes on the device",
           "fix the batch with --shape");
  }

  void check_loop() {
    const Body& body = node_.bodies[0];
    if (!never_stops_early(node_))
      report("may stop early, but the device runs only counted loops", "export it with a fixed number of iterations");
    if (!iteration_count(node_).is_bounded() && std::ranges::all_of(node_.inputs(), is_bounded)) {
      report("has no upper bound on its iterations", "make its trip count a constant, or a bounded dimension");
    }
    if (!std::ranges::all_of(body.graph->ordered_nodes(),
                             [](const Node* inner) { return is_static(&inner->output()); })) {
      report("has dynamic shapes within its body", "fix the shapes that reach the body with --shape");
    }
    if (std::ranges::all_of(outputs_, is_static) && std::ranges::all_of(node_.inputs(), is_static)) return;
    const bool carries =
        std::ranges::any_of(body.inputs, [](const Body::Input& input) { return input.back_edge >= 0; });
    if (carries || std::ranges::any_of(outputs_, is_dynamic_past_the_batch) ||
        std::ranges::any_of(node_.inputs(), is_dynamic_past_the_batch)) {
      report("is dynamic, which the device allows only along axis 0 and without back edges",
             "fix its length with --shape");
    }
  }

  const Node& node_;
  std::vector<const Value*> outputs_;
  bool is_in_body_;
  std::vector<Problem>& problems_;
};

bool check_graph(const Graph& graph, bool is_body, std::vector<Problem>& problems) {
  const Phases phases(graph);
  bool bounded = true;
  for (const Node* node : graph.ordered_nodes()) {
    // The compiler works out constants itself, whatever ops they take.
    if (phases.of(*node) == Phase::constants && is_bounded(&node->output())) continue;
    bounded &= LayerCheck(*node, is_body, problems).run();
    for (const Body& body : node->bodies) bounded &= check_graph(*body.graph, true, problems);
  }
  return bounded;
}

}  // namespace

bool check_rules(const Graph& graph, std::vector<Problem>& problems) { return check_graph(graph, false, problems); }

}  // namespace ovtrim::vpu
