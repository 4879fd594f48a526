// Runs a Loop or a TensorIterator.
#include <cstring>

#include "libcore/runtime/control_flow.h"
#include "libcore/runtime/request.h"

namespace ovtrim {
namespace {

constexpr int64_t kNoLimit = Dim::kInfinity;

// Copies between a dense `part` and the stretch of `whole` that begins at `index` along `axis`.
void copy_part(const Tensor& part, const Tensor& whole, int axis, int64_t index, bool into_whole) {
  OVTRIM_CHECK(bits_of(whole.type) >= 8 && part.type == whole.type, "it cannot slice or join %s", name_of(part.type));
  const int64_t item_bytes = bytes_of(whole.type, element_count(whole.shape, axis + 1));
  const int64_t run_bytes = part.shape[axis] * item_bytes;
  for (int64_t run = 0, runs = run_bytes ? element_count(whole.shape, 0, axis) : 0; run < runs; ++run) {
    std::byte* inner = part.raw() + run * run_bytes;
    std::byte* outer = whole.raw() + (run * whole.shape[axis] + index) * item_bytes;
    std::memcpy(into_whole ? outer : inner, into_whole ? inner : outer, run_bytes);
  }
}

class LoopRun {
 public:
  LoopRun(const LoopParameters& parameters, const KernelContext& context)
      : parameters_(parameters),
        context_(context),
        request_(Request::running(context)),
        operand_count_(context.input_count() - LoopParameters::kFirstOperand),
        ports_(static_cast<const LoopPort*>(context.input(LoopParameters::kPorts).data)) {
    const size_t port_count = operand_count_ + context.output_count();
    OVTRIM_CHECK(operand_count_ >= 0 && context.input(LoopParameters::kPorts).bytes() ==
                                            static_cast<int64_t>(port_count * sizeof(LoopPort)),
                 "its port map is damaged");
    states_ = std::make_unique<PortState[]>(port_count);
    operands_ = std::vector<Tensor>(operand_count_);
  }

  void run() {
    start();
    for (bool goes_on = true; goes_on && iteration_ < limit_; ++iteration_) {
      feed_body();
      request_.run_block(parameters_.block, operands_);
      for (int i = 0; i < context_.output_count(); ++i) collect(i);
      goes_on = is_counted() || result(parameters_.condition_result).real() != 0;
    }
    for (int i = 0; i < context_.output_count(); ++i) finish(i);
  }

 private:
  struct PortState {
    Storage storage, spare;
    Tensor part;  // of a joined output, with the first iteration's shape
    int axis = 0;
    int64_t first = 0;  // where a sliced input's first part begins
  };

  bool is_counted() const { return parameters_.condition_result < 0; }
  const Tensor& first_value(int64_t operand) const {
    return context_.input(static_cast<int>(LoopParameters::kFirstOperand + operand));
  }
  const Tensor& result(int64_t index) const {
    return request_.block_output(parameters_.block, static_cast<int>(index));
  }

  void start() {
    const int64_t trips = context_.input(LoopParameters::kTripCount).integer();
    limit_ = context_.input(LoopParameters::kCondition).real() == 0 ? 0 : trips < 0 ? kNoLimit : trips;
    for (int i = 0; i < operand_count_; ++i) {
      const LoopPort& port = ports_[i];
      Tensor& operand = operands_[i] = first_value(i);
      if (i == parameters_.counter_parameter) {
        // On a little-endian machine the counter serves for any narrower integer too.
        OVTRIM_CHECK(operand.bytes() <= 8, "its counter is damaged");
        operand.data = &iteration_;
      } else if (port.stride) {
        const int axis = states_[i].axis = normalize_axis(port.axis, operand.rank());
        const Walk walk = walk_along(operand.shape[axis], port.start, port.end, port.stride);
        states_[i].first = walk.first;
        limit_ = std::min(limit_, walk.count);
        operand.shape[axis] = std::abs(port.stride);
      }
    }
    OVTRIM_CHECK(limit_ != kNoLimit || !is_counted(), "it would never end: it has no trip count, and no condition");
  }

  void feed_body() {
    // A result may be a view of any operand, so all are saved before one is overwritten.
    for (int i = 0; i < operand_count_ && iteration_ > 0; ++i) {
      if (ports_[i].result < 0) continue;
      operands_[i] = keep(result(ports_[i].result), states_[i].spare);
      states_[i].storage.swap(states_[i].spare);
    }
    for (int i = 0; i < operand_count_; ++i) {
      if (!ports_[i].stride) continue;
      operands_[i].data = states_[i].storage.reserve(operands_[i].bytes());
      copy_part(operands_[i], first_value(i), states_[i].axis, states_[i].first + iteration_ * ports_[i].stride, false);
    }
  }

  // A counted loop writes each part in its place; any other must keep them until it knows their number.
  void collect(int output) {
    const LoopPort& port = ports_[operand_count_ + output];
    PortState& state = states_[operand_count_ + output];
    if (!port.stride) return;
    Tensor part = result(port.result);
    if (part.shape.empty()) part.shape.push_back(1);
    if (iteration_ == 0) {
      state.part = part;
      state.axis = normalize_axis(port.axis, part.rank());
      if (is_counted()) allocate_joined(output, limit_);
    }
    OVTRIM_CHECK(part.shape == state.part.shape, "output %d cannot join the shapes %s and %s of two iterations", output,
                 to_string(state.part.shape).c_str(), to_string(part.shape).c_str());
    if (is_counted()) return join(output, part, iteration_, limit_);
    const int64_t bytes = part.bytes();
    if (bytes > 0) std::memcpy(state.storage.extend((iteration_ + 1) * bytes) + iteration_ * bytes, part.data, bytes);
  }

  void allocate_joined(int output, int64_t parts) const {
    const PortState& state = states_[operand_count_ + output];
    Shape shape = state.part.shape;
    shape[state.axis] = element_count(Shape{shape[state.axis], parts});
    context_.allocate_output(output, shape);
  }

  void join(int output, const Tensor& part, int64_t iteration, int64_t parts) const {
    const int axis = states_[operand_count_ + output].axis;
    const int64_t place = ports_[operand_count_ + output].stride > 0 ? iteration : parts - 1 - iteration;
    copy_part(part, context_.output(output), axis, place * part.shape[axis], true);
  }

  void finish(int output) {
    const LoopPort& port = ports_[operand_count_ + output];
    if (iteration_ == 0) {
      OVTRIM_CHECK(static_cast<unsigned>(port.empty_shape.size()) <= kMaxRank, "its port map is damaged");
      const Tensor zeros{context_.output(output).type, port.empty_shape};
      return deliver(context_, output, port.first_value < 0 ? zeros : first_value(port.first_value));
    }
    if (!port.stride) return deliver(context_, output, result(port.result));
    if (is_counted()) return;
    PortState& state = states_[operand_count_ + output];
    allocate_joined(output, iteration_);
    for (int64_t i = 0; i < iteration_; ++i) {
      state.part.data = state.storage.data() + i * state.part.bytes();
      join(output, state.part, i, iteration_);
    }
  }

  const LoopParameters& parameters_;
  const KernelContext& context_;
  Request& request_;
  int operand_count_;
  const LoopPort* ports_;
  std::unique_ptr<PortState[]> states_;
  std::vector<Tensor> operands_;
  int64_t iteration_ = 0;
  int64_t limit_ = 0;
};

void run_loop(const LoopParameters& parameters, const KernelContext& context) { LoopRun(parameters, context).run(); }

constexpr Kernel kLoopKernel = make_kernel<LoopParameters, infer_nothing<LoopParameters>, run_loop>();

}  // namespace

extern const Kernel kernel_Loop_any, kernel_TensorIterator_any;
constinit const Kernel kernel_Loop_any = kLoopKernel;
constinit const Kernel kernel_TensorIterator_any = kLoopKernel;

}  // namespace ovtrim
