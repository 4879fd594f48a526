// The ops that hold bodies. Inferring one gives its body's Parameters the types and shapes that reach them.
#include "libcore/graph/control_flow.h"
#include "libcore/graph/inference.h"
#include "libcore/runtime/control_flow.h"

namespace ovtrim {
namespace {

std::optional<bool> known_truth(const Value& value) {
  const std::optional<Constant>& exact = known_elements(value).exact;
  if (!exact || exact->size() != 1) return std::nullopt;
  return exact->view().real() != 0;
}

void check_single_element(const Value& value, const char* role) {
  OVTRIM_CHECK(element_count(value.shape).contains(1), "its %s has the shape %s, but must be one element", role,
               to_string(value.shape).c_str());
}

ParameterAttributes& declaration(const Body& body, int parameter) {
  return body.graph->parameters[parameter]->attributes<ParameterAttributes>();
}

const Value& result_of(const Body& body, int result) { return body.graph->results[result]->output(); }

Dim slice_count(const PartialShape& shape, const Slicing& slicing) {
  if (!shape.has_rank()) return Dim::dynamic();
  const Dim size = shape[normalize_axis(slicing.axis, shape.size())];
  const auto count = [&](int64_t length) {
    return walk_along(length, slicing.start, slicing.end, slicing.stride).count;
  };
  if (size.is_static()) return count(size.min);
  const bool covers_all =
      slicing.stride > 0 ? slicing.start == 0 && slicing.end == -1 : slicing.start == -1 && slicing.end == 0;
  return floor_div(covers_all ? size : Dim(0, size.max), slicing.part_size);
}

void bind_parameters(const Node& node, const Body& body) {
  std::vector<bool> is_bound(body.graph->parameters.size());
  for (const Body::Input& input : body.inputs) {
    const Value& outer = node.input(input.outer);
    PartialShape& shape = (declaration(body, input.parameter) = {outer.type, outer.shape}).shape;
    OVTRIM_CHECK(!is_bound[input.parameter], "two inputs feed one Parameter of its body");
    is_bound[input.parameter] = true;
    if (!input.slicing) continue;
    const Slicing& slicing = *input.slicing;
    OVTRIM_CHECK(slicing.part_size > 0 && (slicing.stride == slicing.part_size || slicing.stride == -slicing.part_size),
                 "input %d has the stride %ld and the part_size %ld, but its parts must adjoin", input.outer,
                 slicing.stride, slicing.part_size);
    if (shape.has_rank()) shape[normalize_axis(slicing.axis, shape.size())] = slicing.part_size;
  }
  for (int i = 0; i < std::ssize(is_bound); ++i) {
    const Node& parameter = *body.graph->parameters[i];
    OVTRIM_CHECK(is_bound[i] || i == body.iteration_parameter || parameter.output().uses().empty(),
                 "no input feeds %s of its body", parameter.describe().c_str());
  }
}

void declare_counter(const Body& body) {
  ParameterAttributes& counter = declaration(body, body.iteration_parameter);
  if (counter.type == ElementType::dynamic) counter.type = ElementType::i64;
  OVTRIM_CHECK(is_integer(counter.type) && element_count(counter.shape).contains(1),
               "its iteration counter must be one integer");
  counter.shape = PartialShape(counter.shape.size(), Dim(1));
}

// Widens a Parameter so that it also holds what its back edge brings. A dimension that changes at all becomes
// dynamic at once, since one that grows with each iteration would never settle.
bool widen(ParameterAttributes& parameter, const Value& carried) {
  PartialShape wider = hull(parameter.shape, carried.shape);
  for (int axis = 0; axis < wider.size(); ++axis) {
    if (wider[axis] != parameter.shape[axis]) wider[axis] = Dim::dynamic();
  }
  return std::exchange(parameter.shape, wider) != wider;
}

void infer_to_fixed_point(const Body& body) {
  for (bool changed = true; std::exchange(changed, false);) {
    infer(*body.graph);
    for (const Body::Input& input : body.inputs) {
      if (input.back_edge < 0 || input.parameter == body.iteration_parameter) continue;
      ParameterAttributes& parameter = declaration(body, input.parameter);
      const Value& carried = result_of(body, input.back_edge);
      OVTRIM_CHECK(carried.type == parameter.type, "input %d is %s, but its back edge brings %s", input.outer,
                   name_of(parameter.type), name_of(carried.type));
      changed |= widen(parameter, carried);
    }
  }
}

PartialShape loop_output_shape(const Node& loop, const Body::Output& output, Dim iterations) {
  const Body& body = loop.bodies[0];
  PartialShape shape = result_of(body, output.result).shape;
  if (!output.slicing) {
    const Body::Input* carrier = carrier_of(body, output.result);
    return carrier && iterations.contains(0) ? hull(shape, loop.input(carrier->outer).shape) : shape;
  }
  if (!shape.has_rank()) return shape;
  if (shape.empty()) shape.push_back(1);
  Dim& joined = shape[normalize_axis(output.slicing->axis, shape.size())];
  joined = joined * iterations;
  return shape;
}

// They hold state if their bodies do, and only a Request can run them.
struct BodyOp : Op {
  static constexpr OpTraits kTraits{.sizes_outputs = true, .is_impure = true};
};

struct LoopOp : BodyOp {
  static void infer_node(Node& node) {
    OVTRIM_CHECK(node.bodies.size() == 1, "it needs a body");
    const Body& body = node.bodies[0];
    if (node.is("Loop")) {
      check_single_element(node.input(0), "trip count");
      check_single_element(node.input(1), "condition");
      OVTRIM_CHECK(body.condition_result >= 0, "its port map names no execution_condition");
    }
    bind_parameters(node, body);
    if (body.iteration_parameter >= 0) declare_counter(body);
    infer_to_fixed_point(body);
    if (body.condition_result >= 0) check_single_element(result_of(body, body.condition_result), "body's condition");
    const Dim iterations = iteration_count(node);
    node.set_output_count(static_cast<int>(body.outputs.size()));
    for (const Body::Output& output : body.outputs) {
      node.output(output.outer).type = result_of(body, output.result).type;
      node.output(output.outer).shape = loop_output_shape(node, output, iterations);
    }
  }
};

struct IfOp : BodyOp {
  static void infer_node(Node& node) {
    OVTRIM_CHECK(node.bodies.size() == 2 && node.bodies[0].outputs.size() == node.bodies[1].outputs.size(),
                 "it needs two bodies with equally many outputs");
    check_single_element(node.input(0), "condition");
    node.set_output_count(static_cast<int>(node.bodies[0].outputs.size()));
    const std::optional<int> taken = taken_branch(node);
    const int first = taken.value_or(0);
    for (int branch = first; branch <= taken.value_or(1); ++branch) {
      const Body& body = node.bodies[branch];
      bind_parameters(node, body);
      infer(*body.graph);
      for (const Body::Output& output : body.outputs) {
        const Value& inner = result_of(body, output.result);
        Value& outer = node.output(output.outer);
        OVTRIM_CHECK(branch == first || inner.type == outer.type, "output %d is %s in one branch and %s in the other",
                     output.outer, name_of(outer.type), name_of(inner.type));
        outer.type = inner.type;
        outer.shape = branch == first ? inner.shape : hull(outer.shape, inner.shape);
      }
    }
  }
};

Dim trip_limit(const Value& trip_count) {
  const KnownElements& known = known_elements(trip_count);
  Dim limit = known.bounds.empty() ? Dim::any_integer() : known.bounds[0];
  if (known.exact) limit = known.exact->view().integer();
  if (limit.max < 0) return Dim::kInfinity;
  return limit.min < 0 ? Dim::dynamic() : limit;
}

}  // namespace

const Body::Input* carrier_of(const Body& body, int result) {
  const auto found = std::ranges::find(body.inputs, result, &Body::Input::back_edge);
  return found == body.inputs.end() ? nullptr : &*found;
}

bool never_stops_early(const Node& loop) {
  const Body& body = loop.bodies[0];
  if (body.condition_result < 0) return true;
  const Value& condition = body.graph->results[body.condition_result]->input(0);
  // ONNX's counted loops hand their first condition from one iteration to the next.
  for (const Body::Input& input : body.inputs) {
    if (body.graph->parameters[input.parameter] != condition.producer || input.slicing) continue;
    const bool stays = input.back_edge < 0 || &body.graph->results[input.back_edge]->input(0) == &condition;
    return stays && known_truth(loop.input(input.outer)) == true;
  }
  return known_truth(condition) == true;
}

Dim iteration_count(const Node& loop) {
  Dim count = loop.is("Loop") ? trip_limit(loop.input(0)) : Dim::kInfinity;
  for (const Body::Input& input : loop.bodies[0].inputs) {
    if (!input.slicing) continue;
    const Dim slices = slice_count(loop.input(input.outer).shape, *input.slicing);
    count = {std::min(count.min, slices.min), std::min(count.max, slices.max)};
  }
  OVTRIM_CHECK(loop.is("Loop") || count.min != Dim::kInfinity, "it slices no input, so nothing counts its iterations");
  const std::optional<bool> starts = loop.is("Loop") ? known_truth(loop.input(1)) : true;
  if (starts == false) return 0;
  if (!never_stops_early(loop) || count.min == Dim::kInfinity) count.min = std::min<int64_t>(count.min, 1);
  return {starts ? count.min : 0, count.max};
}

std::optional<int> taken_branch(const Node& branch) {
  const std::optional<bool> condition = known_truth(branch.input(0));
  if (!condition) return std::nullopt;
  return *condition ? 0 : 1;
}

// Their kernels are in libcore/runtime.
extern const OpDefinition op_Loop, op_TensorIterator, op_If;
constinit const OpDefinition op_Loop = define_op<LoopOp>(TypeSet::ANY);
constinit const OpDefinition op_TensorIterator = define_op<LoopOp>(TypeSet::ANY);
constinit const OpDefinition op_If = define_op<IfOp>(TypeSet::ANY);

}  // namespace ovtrim
