#include "libplugins/onednn/primitives/post_ops.h"

#include <cmath>

namespace ovtrim::onednn {
namespace {

using cpu::Link;
using enum dnnl::algorithm;

constexpr std::pair<Link::Kind, dnnl::algorithm> kUnaries[] = {
    {Link::kSigmoid, eltwise_logistic},
    {Link::kTanh, eltwise_tanh},
    {Link::kSwish, eltwise_swish},
    {Link::kGeluErf, eltwise_gelu_erf},
    {Link::kGeluTanh, eltwise_gelu_tanh},
    {Link::kMish, eltwise_mish},
    {Link::kElu, eltwise_elu},
    {Link::kExp, eltwise_exp},
    {Link::kSqrt, eltwise_sqrt},
    {Link::kAbs, eltwise_abs},
    {Link::kSquare, eltwise_square},
};

class Translator {
 public:
  Translator(const cpu::Chain& chain, const float* constants, const Views& views)
      : chain_(chain), constants_(constants), views_(views) {}

  PostOps translate() && {
    for (const Link& link : chain_.links) add(link);
    return std::move(result_);
  }

 private:
  void add(const Link& link) {
    switch (link.kind) {
      case Link::kAffine: return add_affine(link);
      case Link::kAdd: return result_.list.append_sum();
      case Link::kClamp: return add_clamp(link);
      case Link::kPrelu: return add_unary(eltwise_relu, constants_[link.a]);
      case Link::kHswish: return add_unary(eltwise_hardswish, 1.0F / 6, 0.5F);
      case Link::kQuantize:
        add_affine(link);
        add_unary(eltwise_clip, 0, link.alpha);
        return add_unary(eltwise_round);
      default: break;
    }
    const auto* found = std::ranges::find(kUnaries, link.kind, &std::pair<Link::Kind, dnnl::algorithm>::first);
    OVTRIM_CHECK(found != std::end(kUnaries), "another version of ovtrim compiled this model; compile it again");
    add_unary(found->second, link.alpha);
  }

  void add_affine(const Link& link) {
    if (!link.per_column) return add_unary(eltwise_linear, constants_[link.a], constants_[link.b]);
    add_constants(binary_mul, link, link.a, 1);
    add_constants(binary_add, link, link.b, 0);
  }

  void add_clamp(const Link& link) {
    const float low = constants_[link.a];
    const float high = constants_[link.b];
    if (!link.per_column && low == 0 && high == INFINITY) return add_unary(eltwise_relu);
    if (!link.per_column && low <= high) return add_unary(eltwise_clip, low, high);
    add_constants(binary_max, link, link.a, -INFINITY);
    add_constants(binary_min, link, link.b, INFINITY);
  }

  void add_constants(dnnl::algorithm algorithm, const Link& link, uint32_t offset, float neutral) {
    const View view = views_.broadcast(link.per_column);
    const std::span values(constants_ + offset, view.sizes[views_.channel_axis]);
    if (std::ranges::all_of(values, [&](float value) { return value == neutral; })) return;
    const Layout layout = view.as(DataType::f32);
    result_.arguments[DNNL_ARG_ATTR_MULTIPLE_POST_OP(result_.list.len()) | DNNL_ARG_SRC_1] =
        dnnl::memory(layout, cpu_engine(), const_cast<float*>(values.data()));
    result_.list.append_binary(algorithm, layout);
  }

  void add_unary(dnnl::algorithm algorithm, float alpha = 0, float beta = 0) {
    append_eltwise(result_.list, algorithm, alpha, beta);
  }

  const cpu::Chain& chain_;
  const float* constants_;
  const Views& views_;
  PostOps result_;
};

}  // namespace

PostOps post_ops_of(const cpu::Chain& chain, const float* constants, const Views& views) {
  return Translator(chain, constants, views).translate();
}

}  // namespace ovtrim::onednn
