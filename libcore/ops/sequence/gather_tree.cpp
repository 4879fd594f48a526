#include "libcore/ops/nn/common.h"
#include "libcore/ops/op.h"

namespace ovtrim {
namespace {

// Follows each beam of a beam search back through its parents. Tokens and parents are [steps, batch, beams].
struct GatherTree : Op {
  enum Input : uint8_t { kTokens, kParents, kLengths, kEndToken };

  static void infer(const Attributes& /*attributes*/, ShapeContext& context) {
    const PartialShape shape =
        expect_shape(context, kParents, expect_shape(context, kTokens, PartialShape::dynamic(3)));
    expect_shape(context, kLengths, {shape[1]});
    check_one_element(context, kEndToken);
    context.set_shape(0, shape);
  }

  template <class T>
  static void run(const Attributes& /*attributes*/, const KernelContext& context) {
    const Shape& shape = context.output(0).shape;
    const int64_t beams = shape[2];
    const int64_t stride = shape[1] * beams;
    const T* tokens = context.input(kTokens).as<T>();
    const T end_token = *context.input(kEndToken).as<T>();
    for (int64_t lane = 0; lane < stride; ++lane) {
      T* sequence = context.output(0).as<T>() + lane;
      const int64_t length = std::clamp<int64_t>(context.input(kLengths).integer(lane / beams), 0, shape[0]);
      int64_t end = length;
      int64_t beam = lane % beams;
      for (int64_t time = length - 1; time >= 0; --time) {
        OVTRIM_CHECK(beam >= 0 && beam < beams, "a parent is %ld, but there are %ld beams", beam, beams);
        const int64_t at = time * stride + lane / beams * beams + beam;
        sequence[time * stride] = tokens[at];
        if (tokens[at] == end_token) end = time;
        beam = context.input(kParents).integer(at);
      }
      for (int64_t time = end; time < shape[0]; ++time) sequence[time * stride] = end_token;
    }
  }
};

}  // namespace

OVTRIM_DEFINE_OP(GatherTree, NUMERIC, GatherTree);

}  // namespace ovtrim
