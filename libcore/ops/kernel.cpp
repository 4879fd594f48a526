#include "libcore/ops/kernel.h"

namespace ovtrim {
namespace {

constexpr int64_t kMaxOutputs = 1 << 16;
constexpr int64_t kMaxShapeValues = 1 << 16;

void check_input_exists(size_t index, size_t count) {
  OVTRIM_CHECK(index < count, "it has %zu inputs, but needs at least %zu", count, index + 1);
}

}  // namespace

ShapeContext::ShapeContext(std::span<const TensorInfo> inputs, std::vector<TensorInfo>& outputs)
    : inputs_(inputs), outputs_(outputs) {
  outputs_.clear();
  set_output_count(1);
}

const TensorInfo& ShapeContext::info(int input) const {
  check_input_exists(input, inputs_.size());
  return inputs_[input];
}

const PartialShape& ShapeContext::shape(int input) const {
  if (!has_rank(input)) throw UnknownRank{};
  return inputs_[input].shape;
}

const PartialShape& ShapeContext::shape(int input, int min_rank, int max_rank) const {
  const PartialShape& found = shape(input);
  OVTRIM_CHECK(found.size() >= min_rank, "input %d has shape %s, but needs rank %d or more", input,
               to_string(found).c_str(), min_rank);
  OVTRIM_CHECK(found.size() <= max_rank, "input %d has shape %s, but needs rank %d or less", input,
               to_string(found).c_str(), max_rank);
  return found;
}

std::optional<std::vector<int64_t>> ShapeContext::integers(int input) const {
  if (!value(input)) return std::nullopt;
  return value(input)->integers();
}

std::vector<Dim> ShapeContext::bounds(int input) const {
  const Dim count = element_count(shape(input));
  if (!count.is_static()) throw UnknownRank{};
  OVTRIM_CHECK(count.min <= kMaxShapeValues, "input %d has %ld elements, too many for sizes", input, count.min);
  const TensorInfo& known = inputs_[input];
  std::vector<Dim> result(count.min, Dim::any_integer());
  for (int64_t i = 0; i < count.min; ++i) {
    if (known.value) result[i] = known.value->integer(i);
    if (!known.value && !known.bounds.empty()) result[i] = known.bounds[i];
  }
  return result;
}

void ShapeContext::set_output_count(int64_t count) {
  OVTRIM_CHECK(count >= 0 && count <= kMaxOutputs, "it would have %ld outputs; the limit is %ld", count, kMaxOutputs);
  const size_t before = outputs_.size();
  outputs_.resize(count);
  for (size_t i = before; i < outputs_.size() && !inputs_.empty(); ++i) outputs_[i].type = inputs_[0].type;
}

void ShapeContext::set_shape(int output, const PartialShape& shape) {
  for (Dim& dim : outputs_.at(output).shape = shape) {
    OVTRIM_CHECK(dim.max >= 0, "output %d would have the shape %s", output, to_string(shape).c_str());
    dim.min = std::max<int64_t>(dim.min, 0);
  }
}

const Tensor& KernelContext::input(int index) const {
  check_input_exists(index, inputs.size());
  return *inputs[index];
}

const Tensor& KernelContext::output(int index) const {
  OVTRIM_CHECK(index < output_count(), "it has no output %d", index);
  return *outputs[index];
}

const Tensor& KernelContext::allocate_output(int index, const Shape& shape) const {
  const Tensor& tensor = output(index);
  host.allocate_output(index, shape);
  return tensor;
}

void KernelContext::parallel_ranges(int64_t count, int64_t item_cost, FunctionRef<void(int64_t, int64_t)> body) const {
  constexpr int64_t kCostOfATask = 8192;
  constexpr int64_t kTasksPerThread = 4;
  if (count <= 0) return;
  const int64_t worthwhile = count / ceil_div(kCostOfATask, std::max<int64_t>(item_cost, 1));
  const int64_t tasks = threads.size() == 1 ? 1 : std::clamp<int64_t>(worthwhile, 1, threads.size() * kTasksPerThread);
  threads.parallel_for(tasks, [&](int64_t task, int) { body(count * task / tasks, count * (task + 1) / tasks); });
}

}  // namespace ovtrim
