#include "libplugins/onednn/primitives/prepared_layer.h"

#include <cstring>

namespace ovtrim::onednn {
namespace {

DataType type_of(const Tensor& tensor) { return tensor.type == ElementType::u8 ? DataType::u8 : DataType::f32; }

}  // namespace

PreparedLayer::PreparedLayer(const LayerParameters& layer, const KernelContext& context, dnnl::stream& stream)
    : source_shape_(context.input(0).shape), weights_shape_(context.input(1).shape), zero_level_(layer.zero_level) {
  const Arithmetic arithmetic = usable_arithmetic(layer.arithmetic);
  const bool is_int8 = arithmetic == Arithmetic::int8;
  const DataType real_type = arithmetic == Arithmetic::bf16 ? DataType::bf16 : DataType::f32;
  const DataType source_type = is_int8 ? DataType::u8 : real_type;
  const DataType target_type = is_int8 ? type_of(context.output(0)) : DataType::f32;
  const float* constants = context.input(layer.chain.first_input).as<float>();

  const Views views(layer, context);
  Problem problem = problem_of(layer, views);
  problem.source = views.source.as(source_type);
  problem.target = views.target.as(target_type);
  problem.weights = layer.has_constant_weights
                        ? Layout(views.weights.sizes, is_int8 ? DataType::s8 : real_type, dnnl::memory::format_tag::any)
                        : views.weights.as(real_type);
  if (layer.has_bias) {
    const View list{{views.target.sizes[views.channel_axis]}, {1}};
    problem.bias = (layer.operation == Operation::matmul ? views.broadcast(true) : list).as(DataType::f32);
    add_argument(DNNL_ARG_BIAS, problem.bias, constants + layer.bias);
  }

  PostOps post_ops = post_ops_of(layer.chain, constants, views);
  arguments_.merge(post_ops.arguments);
  if (layer.chain.operand_count > 0) addend_input_ = layer.chain.first_input + 1;
  dnnl::primitive_attr attributes;
  attributes.set_post_ops(post_ops.list);
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  if (is_int8 && zero_level_ != 0) {
    expect_zero_point(attributes);
    add_argument(DNNL_ARG_ATTR_ZERO_POINTS | DNNL_ARG_SRC, View{{1}, {1}}.as(DataType::s32), &zero_level_);
  }

  const dnnl::primitive_desc description = describe_primitive(layer.operation, problem, attributes);
  primitive_ = dnnl::primitive(description);
  add_argument(DNNL_ARG_SCRATCHPAD, description.scratchpad_desc());
  add_scratch(description.scratchpad_desc());
  source_ = make_port(DNNL_ARG_SRC, views.source, context.input(0), source_type);
  target_ = make_port(DNNL_ARG_DST, views.target, context.output(0), target_type);
  if (layer.has_constant_weights) {
    weights_ = reordered(context.input(1), views.weights, description.weights_desc(0), stream);
    arguments_[DNNL_ARG_WEIGHTS] = weights_->memory;
  } else {
    computed_weights_ = make_port(DNNL_ARG_WEIGHTS, views.weights, context.input(1), real_type);
  }
}

bool PreparedLayer::fits(const KernelContext& context) const {
  return context.input(0).shape == source_shape_ && context.input(1).shape == weights_shape_;
}

int64_t PreparedLayer::add_scratch(const Layout& layout) {
  const int64_t offset = scratch_bytes_;
  scratch_bytes_ += round_up(static_cast<int64_t>(layout.get_size()), kAlignment);
  return offset;
}

void PreparedLayer::add_argument(int argument, const Layout& layout, const void* data) {
  arguments_[argument] = dnnl::memory(layout, cpu_engine(), const_cast<void*>(data));
}

PreparedLayer::Port PreparedLayer::make_port(int argument, const View& view, const Tensor& tensor, DataType type) {
  add_argument(argument, view.as(type));
  Port port{.argument = arguments_[argument]};
  if (type == type_of(tensor) && tensor.size() > 0) return port;
  port.staged_at = add_scratch(view.as(type));
  port.own = dnnl::memory(view.as(type_of(tensor)), cpu_engine(), nullptr);
  port.reorder =
      argument == DNNL_ARG_DST ? dnnl::reorder(port.argument, port.own) : dnnl::reorder(port.own, port.argument);
  return port;
}

void PreparedLayer::feed(Port& port, const Tensor& input, std::byte* scratch, dnnl::stream& stream) const {
  if (port.staged_at < 0) return port.argument.set_data_handle(input.data);
  std::byte* staged = scratch + port.staged_at;
  port.argument.set_data_handle(staged);
  if (input.size() == 0) {
    const bool holds_levels = arguments_.contains(DNNL_ARG_ATTR_ZERO_POINTS | DNNL_ARG_SRC);
    std::memset(staged, holds_levels ? zero_level_ : 0, port.argument.get_desc().get_size());
  } else if (input.type == ElementType::u8) {
    std::ranges::transform(std::span(static_cast<const uint8_t*>(input.data), input.size()),
                           reinterpret_cast<float*>(staged),
                           [zero = zero_level_](uint8_t level) { return static_cast<float>(level - zero); });
  } else {
    port.own.set_data_handle(input.data);
    port.reorder.execute(stream, port.own, port.argument);
  }
}

void PreparedLayer::run(const KernelContext& context, dnnl::stream& stream) {
  auto* scratch = context.scratch<std::byte>(scratch_bytes_);
  arguments_[DNNL_ARG_SCRATCHPAD].set_data_handle(scratch);
  feed(source_, context.input(0), scratch, stream);
  if (!weights_) feed(computed_weights_, context.input(1), scratch, stream);
  const bool is_staged = target_.staged_at >= 0;
  std::byte* target = is_staged ? scratch + target_.staged_at : context.output(0).raw();
  target_.argument.set_data_handle(target);
  if (addend_input_ >= 0) std::memcpy(target, context.input(addend_input_).data, context.input(addend_input_).bytes());
  primitive_.execute(stream, arguments_);
  if (is_staged) {
    target_.own.set_data_handle(context.output(0).data);
    target_.reorder.execute(stream, target_.argument, target_.own);
  }
  stream.wait();
}

}  // namespace ovtrim::onednn
