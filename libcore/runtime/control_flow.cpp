// The kernels of If, ReadValue and Assign. That of the loops is in loop_kernel.cpp.
#include "libcore/runtime/control_flow.h"

#include <cstring>

#include "libcore/runtime/request.h"

namespace ovtrim {
namespace {

void run_if(const IfParameters& parameters, const KernelContext& context) {
  const bool is_else = context.input(IfParameters::kCondition).real() == 0;
  const int64_t split = IfParameters::kFirstOperand + int64_t{parameters.then_operands};
  std::vector<Tensor> operands(context.input_count());
  size_t count = 0;
  for (int i = IfParameters::kFirstOperand; i < context.input_count(); ++i) {
    if ((i >= split) == is_else) operands[count++] = context.input(i);
  }
  Request& request = Request::running(context);
  const uint32_t block = parameters.blocks[is_else];
  request.run_block(block, {operands.data(), count});
  for (int i = 0; i < context.output_count(); ++i) {
    const int64_t result = context.input(IfParameters::kResults).integer(is_else ? context.output_count() + i : i);
    deliver(context, i, request.block_output(block, static_cast<int>(result)));
  }
}

void run_read_value(const StateParameters& parameters, const KernelContext& context) {
  OVTRIM_CHECK(static_cast<unsigned>(parameters.shape.size()) <= kMaxRank, "its shape is damaged");
  const Variable& variable = Request::running(context).variable(parameters.variable);
  const Tensor zeros{context.output(0).type, smallest_shape(parameters.shape)};
  const Tensor& value = variable.is_set ? variable.value : context.input_count() ? context.input(0) : zeros;
  OVTRIM_CHECK(parameters.shape.contains(value.shape), "its state has the shape %s, but is declared as %s",
               to_string(value.shape).c_str(), to_string(parameters.shape).c_str());
  deliver(context, 0, value);
}

void infer_assign(const StateParameters& /*parameters*/, ShapeContext& context) { context.set_output_count(0); }

void run_assign(const StateParameters& parameters, const KernelContext& context) {
  Variable& variable = Request::running(context).variable(parameters.variable);
  variable.is_assigned = false;
  variable.assigned = keep(context.input(0), variable.assigned_storage);
  variable.is_assigned = true;
}

}  // namespace

Shape smallest_shape(const PartialShape& shape) {
  Shape smallest;
  for (const Dim dim : shape) smallest.push_back(dim.min);
  if (!shape.has_rank()) smallest.push_back(0);
  return smallest;
}

void deliver(const KernelContext& context, int output, const Tensor& source) {
  const Tensor& target = context.allocate_output(output, source.shape);
  OVTRIM_CHECK(target.type == source.type, "output %d is %s, but is given %s", output, name_of(target.type),
               name_of(source.type));
  if (target.bytes() == 0) return;
  source.data ? std::memcpy(target.data, source.data, target.bytes()) : std::memset(target.data, 0, target.bytes());
}

Tensor keep(const Tensor& source, Storage& storage) {
  // With room to spare, since carried values and states often grow a little at a time.
  const int64_t bytes = source.bytes();
  Tensor copy{source.type, source.shape, storage.reserve(bytes > storage.capacity() ? bytes + bytes / 4 : bytes)};
  if (bytes > 0) std::memcpy(copy.data, source.data, bytes);
  return copy;
}

extern const Kernel kernel_If_any, kernel_ReadValue_any, kernel_Assign_any;
constinit const Kernel kernel_If_any = make_kernel<IfParameters, infer_nothing<IfParameters>, run_if>();
constinit const Kernel kernel_ReadValue_any =
    make_kernel<StateParameters, infer_nothing<StateParameters>, run_read_value>();
constinit const Kernel kernel_Assign_any = make_kernel<StateParameters, infer_assign, run_assign>();

}  // namespace ovtrim
