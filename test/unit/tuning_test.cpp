#include "libplugins/onednn/lowering/tuning.h"

#include <gmock/gmock.h>

namespace ovtrim::onednn {
namespace {

using namespace std::chrono_literals;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

class Tuning : public testing::Test {
 protected:
  const Node* layer(const char* name) {
    end_ = &graph_.add("Relu", {end_});
    end_->producer->name = name;
    return end_->producer;
  }

  Graph graph_;
  Value* end_ = &graph_.add_parameter(ElementType::f32, {4});
  const std::vector<const Node*> layers_{layer("a"), layer("b"), layer("c")};
};

TEST_F(Tuning, OnlyAClearWinCounts) {
  EXPECT_THAT(
      faster_layers(layers_, {{"a", 100us}, {"b", 100us}, {"c", 100us}}, {{"a", 90us}, {"b", 98us}, {"c", 120us}}),
      UnorderedElementsAre(layers_[0]));
}

TEST_F(Tuning, LayersOfOneNativeStepGoTogether) {
  const LayerTimes native{{"a", 100us}, {"c", 10us}};
  EXPECT_THAT(faster_layers(layers_, native, {{"a", 60us}, {"b", 60us}, {"c", 20us}}), IsEmpty());
  EXPECT_THAT(faster_layers(layers_, native, {{"a", 40us}, {"b", 40us}, {"c", 20us}}),
              UnorderedElementsAre(layers_[0], layers_[1]));
}

TEST_F(Tuning, ALayerThatDidNotRunStaysNative) {
  EXPECT_THAT(faster_layers(layers_, {{"a", 100us}}, {{"a", 50us}}), UnorderedElementsAre(layers_[0]));
}

}  // namespace
}  // namespace ovtrim::onednn
