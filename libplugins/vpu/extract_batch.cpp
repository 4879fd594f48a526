#include "libplugins/vpu/extract_batch.h"

#include <unordered_map>

#include "libcore/graph/inference.h"
#include "libcore/graph/traversal.h"
#include "libplugins/vpu/batch_region.h"
#include "libplugins/vpu/op_families.h"

namespace ovtrim::vpu {
namespace {

constexpr Slicing kAlongTheBatch{.axis = 0, .start = 0, .end = -1, .stride = 1, .part_size = 1};
constexpr int kFirstOperand = 2;  // after the trip count and the condition

class LoopBuilder {
 public:
  LoopBuilder(Graph& graph, const Phases& phases) : graph_(graph), phases_(phases) { body_.graph->name = "body"; }

  void replace(const std::vector<Node*>& region) {
    for (const Node* node : region) {
      const SliceConfiguration configuration = slice_configuration_of(*node, phases_);
      for (int i = 0; i < node->input_count(); ++i) bring_in(node->input(i), configuration.inputs()[i]);
      copy_into_body(*node);
    }
    const Node& exit = *region.back();
    std::vector<Value*> exported;
    for (int i = 0; i < exit.output_count(); ++i) {
      if (exit.output(i).uses().empty()) continue;
      const int index = static_cast<int>(exported.size());
      inner(exit.output(i)).names.clear();
      body_.graph->add_result(inner(exit.output(i)));
      body_.outputs.push_back({index, index, kAlongTheBatch});
      exported.push_back(&exit.output(i));
    }
    const Node& loop = add_loop(exit.name);
    for (int i = 0; Value* output : exported) {
      loop.output(i).names = output->names;
      output->replace_with(loop.output(i++));
    }
    // Later searches must not meet the region among the consumers of its inputs.
    for (Node* node : region) node->set_inputs({});
  }

 private:
  Value& inner(const Value& outer) const { return copies_.at(outer.producer)->output(outer.index); }

  void copy_into_body(const Node& node) {
    std::vector<Value*> inputs;
    for (const Value* input : node.inputs()) {
      inputs.push_back(parameters_.contains(input) ? parameters_.at(input) : &inner(*input));
    }
    copies_[&node] = &body_.graph->copy(node, inputs);
  }

  void bring_in(Value& outer, SliceMode mode) {
    if (copies_.contains(outer.producer) || parameters_.contains(&outer)) return;
    if (phases_.is_constant(outer)) {
      // Weights behind a Convert, or any other chain of constants, move into the body whole.
      const std::vector<Node*> chain =
          breadth_first(*outer.producer, [](const Node& node) { return producers_of(node); });
      for (auto node = chain.rbegin(); node != chain.rend(); ++node) {
        if (!copies_.contains(*node)) copy_into_body(**node);
      }
      return;
    }
    const int index = static_cast<int>(operands_.size());
    const bool is_sliced = mode == SliceMode::slice;
    body_.inputs.push_back({kFirstOperand + index, index, is_sliced ? std::optional(kAlongTheBatch) : std::nullopt});
    parameters_[&outer] = &body_.graph->add_parameter(outer.type, outer.shape);  // inferring the Loop narrows it
    parameters_[&outer]->producer->name = outer.producer->name + (is_sliced ? "/item" : "/whole");
    operands_.push_back(&outer);
    if (is_sliced) batch_ = &outer;
  }

  Node& add_loop(const std::string& name) {
    const Constant always = Constant::scalar(ElementType::boolean, 1);
    body_.condition_result = static_cast<int>(body_.graph->results.size());
    body_.graph->add_result(body_.graph->add_constant(always));
    Value& zero = graph_.add_constant(Constant::list({0}));
    Value& trip_count = graph_.add({"Gather", 8}, {&graph_.add("ShapeOf", {batch_}), &zero, &zero});
    operands_.insert(operands_.begin(), {&trip_count, &graph_.add_constant(always)});
    Node& loop = graph_.create("Loop", operands_);
    loop.name = name;
    loop.bodies.push_back(std::move(body_));
    infer(loop);
    return loop;
  }

  Graph& graph_;
  const Phases& phases_;
  Body body_{std::make_unique<Graph>()};
  std::vector<Value*> operands_;
  Value* batch_ = nullptr;
  std::unordered_map<const Node*, Node*> copies_;
  std::unordered_map<const Value*, Value*> parameters_;
};

}  // namespace

int64_t extract_dynamic_batch(Graph& graph) {
  graph.remove_dead_nodes();
  const Phases phases(graph);
  int64_t loops = 0;
  for (Node* node : graph.ordered_nodes()) {
    const bool is_target = node->is("MatMul") || is_convolution(*node) || is_pooling(*node);
    const bool is_in_a_loop = node->input_count() == 0;
    if (!is_target || is_in_a_loop || !slice_configuration_of(*node, phases).is_sliceable()) continue;
    LoopBuilder(graph, phases).replace(find_batch_region(*node, phases));
    ++loops;
  }
  if (loops > 0) infer(graph);
  return loops;
}

}  // namespace ovtrim::vpu
