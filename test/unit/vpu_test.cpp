#include <gmock/gmock.h>

#include "libcore/graph/traversal.h"
#include "libcore/ops/nn/attributes.h"
#include "libplugins/vpu/batch_region.h"
#include "libplugins/vpu/extract_batch.h"
#include "libplugins/vpu/plan.h"

namespace ovtrim::vpu {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;
using enum SliceMode;

class Vpu : public testing::Test {
 protected:
  Value& input(const char* shape = "1..8,4,6,6") {
    return graph_.add_parameter(ElementType::f32, parse_partial_shape(shape));
  }
  // Behind a Convert, as in most models.
  Value& weights(const Shape& shape) {
    Value& stored =
        graph_.add_constant(Constant::of(shape, std::vector<float>(element_count(shape))).converted(ElementType::f16));
    return graph_.add("ConvertLike", {&stored, &graph_.add_constant(Constant::scalar(ElementType::f32, 0))});
  }
  Value& named(const char* name, const char* op, const std::vector<Value*>& inputs) {
    Value& output = graph_.add(op, inputs);
    output.producer->name = name;
    return output;
  }
  Value& conv(const char* name, Value& data, int64_t kernel = 1, const ConvolutionAttributes& window = {}) {
    const int64_t channels = data.shape[1].min;
    Value& output = graph_.add("Convolution", {&data, &weights({channels, channels, kernel, kernel})}, window);
    output.producer->name = name;
    return output;
  }

  static std::vector<std::string> names_of(const std::vector<Node*>& nodes) {
    std::vector<std::string> names;
    for (const Node* node : nodes) names.push_back(node->name);
    return names;
  }
  SliceConfiguration configuration(Value& output) {
    graph_.add_result(output);
    return slice_configuration_of(*output.producer, Phases(graph_));
  }
  std::vector<std::string> region(const Value& target) {
    return names_of(find_batch_region(*target.producer, Phases(graph_)));
  }
  const Stage& stage_of(const Plan& plan, const Value& value) {
    return *std::ranges::find(plan.stages, value.producer, [](const Stage& stage) { return stage.layers[0]; });
  }

  Graph graph_;
};

TEST_F(Vpu, TraversalsVisitEachNodeOnce) {
  Value& top = named("top", "Relu", {&input()});
  Value& shortcut = named("short", "Relu", {&top});
  Value& detour = named("long2", "Relu", {&named("long1", "Relu", {&top})});
  named("twice", "Add", std::vector(2, &named("join", "Add", {&shortcut, &detour})));
  const auto down = [](const Node& node) { return consumers_of(node); };
  EXPECT_THAT(names_of(depth_first(*top.producer, down)),
              ElementsAre("top", "short", "join", "twice", "long1", "long2"));
  EXPECT_THAT(names_of(breadth_first(*top.producer, down)),
              ElementsAre("top", "short", "long1", "long2", "join", "twice"));
}

TEST_F(Vpu, SliceConfigurations) {
  Value& x = input();
  EXPECT_THAT(configuration(conv("", x)).inputs(), ElementsAre(slice, unchanged));
  EXPECT_THAT(configuration(named("", "Tanh", {&x})).outputs(), ElementsAre(slice));
  EXPECT_THAT(configuration(named("", "Less", {&x, &input("1..8,1,6,6")})).inputs(), ElementsAre(slice, slice));
  EXPECT_THAT(configuration(named("", "Power", {&input("4,1,1"), &x})).inputs(), ElementsAre(unchanged, slice));
  EXPECT_THAT(configuration(named("", "Add", {&x, &weights({1, 4, 1, 1})})).inputs(), ElementsAre(slice, unchanged));
  EXPECT_THAT(configuration(named("", "MatMul", {&input("?,2,3"), &weights({3, 5})})).inputs(),
              ElementsAre(slice, unchanged));

  for (Value* fixed :
       {&conv("", input("2,4,6,6")), &conv("", input("?,4,?,6")), &named("", "Convolution", {&x, &input("4,4,1,1")}),
        &named("", "MatMul", {&input("?,3"), &weights({3, 5})}), &named("", "MatMul", {&input("?,2,3"), &input("3,5")}),
        &named("", "Add", {&x, &input("?")}), &named("", "Softmax", {&x})}) {
    const SliceConfiguration none = configuration(*fixed);
    EXPECT_FALSE(none.is_sliceable()) << fixed->producer->describe();
    EXPECT_THROW(none.inputs(), Error);
    EXPECT_THROW(none.outputs(), Error);
  }
}

TEST_F(Vpu, ARegionTakesInAResidualBlock) {
  Value& entry = named("entry", "Relu", {&named("", "Softmax", {&input()})});
  Value& target = conv("target", entry);
  graph_.add_result(named("exit", "Relu", {&named("sum", "Add", {&conv("second", target), &entry})}));
  EXPECT_THAT(region(target), ElementsAre("entry", "target", "second", "sum", "exit"));
}

TEST_F(Vpu, ARegionEndsAtTheCommonAncestorOfItsLeaves) {
  Value& target =
      conv("target", named("", "Add", {&named("", "Softmax", {&input()}), &named("", "Softmax", {&input()})}));
  Value& join = named("join", "Add", {&named("left", "Relu", {&target}), &named("right", "Tanh", {&target})});
  graph_.add_result(named("", "Relu", {&named("", "Relu", {&join})}));
  graph_.add_result(named("", "Tanh", {&join}));
  EXPECT_THAT(region(target), UnorderedElementsAre("target", "left", "right", "join"));
}

TEST_F(Vpu, ARegionHasNoInnerResultOrOutsideConnection) {
  Value& shown = named("shown", "Relu", {&input()});
  Value& target = conv("target", named("entry", "Tanh", {&shown}));
  Value& also_shown = named("exit", "Relu", {&target});
  Value& second = conv("second", also_shown);
  for (Value* output : {&shown, &also_shown, &named("", "Add", {&second, &named("", "Softmax", {&shown})})})
    graph_.add_result(*output);
  EXPECT_THAT(region(target), ElementsAre("entry", "target", "exit"));
  EXPECT_THAT(region(second), ElementsAre("second"));
  EXPECT_EQ(extract_dynamic_batch(graph_), 2);
  EXPECT_EQ(to_string(graph_.results[2]->output().shape), "[1..8,4,6,6]");
}

TEST_F(Vpu, ARegionSlicesOneBatchOnly) {
  Value& x = input();
  Value& target = conv("target", x);
  graph_.add_result(named("other", "Add", {&named("same", "Add", {&target, &x}), &input()}));
  EXPECT_THAT(region(target), ElementsAre("target", "same"));
}

TEST_F(Vpu, AStaticBatchIsLeftAlone) {
  graph_.add_result(conv("", input("4,4,6,6")));
  EXPECT_EQ(extract_dynamic_batch(graph_), 0);
}

TEST_F(Vpu, LayersThatBreakARuleOfTheNceRunOnShaves) {
  Value& x = input("1,8,40,40");
  Value& plain = conv("", x, 3);
  const std::pair<Value*, const char*> others[] = {{&conv("", x, 16), "15x15"},
                                                   {&conv("", x, 3, {.strides = {1, 2}}), "strides"},
                                                   {&conv("", x, 3, {.strides = {9, 9}}), "above 8"},
                                                   {&conv("", x, 3, {.dilations = {2, 2}}), "dilated"}};
  Value& wide = conv("", input("1,512,56,56"), 3);
  graph_.add_result(named("", "Relu", {&named("", "Add", {&plain, &weights({8, 1, 1})})}));
  graph_.add_result(wide);
  for (const auto& [output, rule] : others) graph_.add_result(*output);
  const Plan plan = make_plan(graph_, {});
  EXPECT_EQ(stage_of(plan, plain).engine, Engine::nce);
  EXPECT_EQ(stage_of(plan, plain).layers.size(), 3);
  EXPECT_EQ(stage_of(plan, wide).tiling.channels, 3);  // with two, only four of the six lines would fit
  EXPECT_EQ(stage_of(plan, wide).tiling.height, 6);    // ten rows of 56 KiB fit the budget of 576
  for (const auto& [output, rule] : others) {
    EXPECT_EQ(stage_of(plan, *output).engine, Engine::shave);
    EXPECT_THAT(stage_of(plan, *output).why_not_nce, HasSubstr(rule));
  }
}

TEST_F(Vpu, ASmallCmxSpills) {
  Value& x = input("1,16,48,48");  // 72 KiB in f16
  std::vector<Value*> branches{&conv("", x), &conv("", x), &conv("", x), &conv("", x)};
  graph_.add_result(graph_.add("Concat", branches));
  const auto spills = [&](const Options& options) {
    const Plan plan = make_plan(graph_, options);
    EXPECT_LE(plan.bytes_in(Area::cmx), options.cmx_slices * kCmxSliceBytes);
    for (const Stage& stage : plan.stages) EXPECT_EQ(stage.shaves > 0, stage.engine == Engine::shave);
    return std::ranges::count_if(
        branches, [&](const Value* branch) { return stage_of(plan, *branch).outputs[0].spill.has_value(); });
  };
  EXPECT_EQ(spills({.cmx_slices = 9}), 0);
  EXPECT_EQ(spills({.cmx_slices = 2}), 3);  // the Concat's SHAVE takes one of the two slices
}

TEST_F(Vpu, ResourcesAndDdrAreLimited) {
  graph_.add_result(named("huge", "Relu", {&input("1..64,3,1024,1024")}));
  EXPECT_THAT(
      describe(make_plan(graph_, {.shaves = 9, .cmx_slices = 8, .streams = 2}).problems),
      AllOf(HasSubstr("3 reasons"), HasSubstr("--shaves 8"), HasSubstr("a CMX slice each"), HasSubstr("MiB of DDR")));
  EXPECT_EQ(make_plan(graph_, {.shaves = 13}).resources.streams, 1);
  EXPECT_EQ(make_plan(graph_, {}).resources.shaves, 7);
}

}  // namespace
}  // namespace ovtrim::vpu
