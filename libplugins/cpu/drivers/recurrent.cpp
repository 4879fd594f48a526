// The steps of an LSTM or GRU, for a few items of the batch at a time.
#include <cstring>

#include "libplugins/cpu/drivers/drivers.h"

namespace ovtrim::cpu {
namespace {

constexpr int64_t kMaxItems = 12;

// One direction of some items.
struct Lanes {
  const RecurrentParameters& parameters;
  const Routines& routines;
  int64_t size;  // of a gate, padded
  const float* weights;
  const float* last_bias;
  // Each row has the gates, one more of room, the hidden state and the cell state.
  Rows rows;
  int64_t count;

  float* part(int64_t item, int64_t index) const { return rows.reals(item, index * size); }
  int64_t spare() const { return parameters.gates; }
  int64_t hidden() const { return parameters.gates + 1; }
  int64_t cell() const { return parameters.gates + 2; }

  void apply(Link::Kind kind, int64_t target, int64_t other = 0, int64_t parts = 1) const {
    for (int64_t i = 0; i < count; ++i) routines.apply({kind}, part(i, target), part(i, other), parts * size);
  }
  void copy(int64_t target, int64_t source) const {
    for (int64_t i = 0; i < count; ++i) std::memcpy(part(i, target), part(i, source), size * kWordBytes);
  }
  // Parts from `target` on = start + source * the recurrence weights of `gates` gates from `gate` on.
  void multiply(int64_t target, Rows start, int64_t source, int64_t gate, int64_t gates) const {
    const std::byte* left[kMaxItems];
    for (int64_t i = 0; i < count; ++i) left[i] = rows.at(i);
    const int64_t offset = source * size * kWordBytes;
    const int64_t depth = parameters.hidden_size;
    routines.multiply({left, count, &offset, 1, depth,
                       reinterpret_cast<const std::byte*>(weights + gate * size * depth), depth * kPanelRowBytes,
                       gates * size, rows.from(0, target * size), start});
  }

  void advance_lstm() const {
    enum { kForget, kInput, kCandidate, kOut };
    multiply(0, rows, hidden(), 0, 4);
    apply(Link::kSigmoid, kForget, 0, 2);
    apply(Link::kTanh, kCandidate);
    apply(Link::kSigmoid, kOut);
    apply(Link::kMultiply, cell(), kForget);
    apply(Link::kMultiply, kInput, kCandidate);
    apply(Link::kAdd, cell(), kInput);
    copy(hidden(), cell());
    apply(Link::kTanh, hidden());
    apply(Link::kMultiply, hidden(), kOut);
  }

  void advance_gru() const {
    enum { kUpdate, kReset, kCandidate };
    multiply(0, rows, hidden(), 0, 2);
    apply(Link::kSigmoid, kUpdate, 0, 2);
    if (parameters.linear_before_reset) {
      multiply(spare(), Rows::of(last_bias, 0), hidden(), kCandidate, 1);
      apply(Link::kMultiply, spare(), kReset);
      apply(Link::kAdd, kCandidate, spare());
    } else {
      apply(Link::kMultiply, kReset, hidden());
      multiply(kCandidate, rows.from(0, kCandidate * size), kReset, kCandidate, 1);
    }
    apply(Link::kTanh, kCandidate);
    apply(Link::kSubtract, hidden(), kCandidate);
    apply(Link::kMultiply, hidden(), kUpdate);
    apply(Link::kAdd, hidden(), kCandidate);
  }
};

}  // namespace

void infer_recurrent(const RecurrentParameters& parameters, ShapeContext& context) {
  const PartialShape& gates = context.shape(0);
  PartialShape state{gates[0], parameters.hidden_size};
  context.set_output_count(parameters.is_sequence + parameters.state_count());
  if (parameters.is_sequence) {
    state.insert(1, parameters.directions());
    merge(context.shape(1 + parameters.state_count()), {gates[0]});
    context.set_shape(0, {gates[0], state[1], gates[1], state[2]});
  }
  for (int i = 0; i < parameters.state_count(); ++i)
    context.set_shape(parameters.is_sequence + i, merge(state, context.shape(1 + i)));
}

void run_recurrent(const RecurrentParameters& parameters, const KernelContext& context, const Routines& routines) {
  const Tensor& gates = context.input(0);
  const int64_t batch = gates.shape[0];
  const int64_t steps = parameters.is_sequence ? gates.shape[1] : 1;
  const int64_t hidden = parameters.hidden_size;
  const int64_t size = round_up(hidden, kPanelColumns);
  const int64_t gate_columns = parameters.gates * size;
  const int64_t directions = parameters.directions();
  const int states = parameters.state_count();
  const int weights_input = 1 + states + parameters.is_sequence;
  const int64_t blocks =
      std::max(ceil_div(batch, kMaxItems), std::min<int64_t>(batch, context.threads.size() / directions));

  Workspace workspace;
  const int64_t rows_at = workspace.add(kMaxItems * (gate_columns + 3 * size) * kWordBytes);
  const int64_t weights_at = workspace.add(routines.decode ? gate_columns * hidden * kWordBytes : 0);
  workspace.allocate(context, context.threads.size());

  context.threads.parallel_for(directions * blocks, [&](int64_t task, int thread) {
    const int64_t direction = task / blocks;
    const int64_t first = split_point(batch, blocks, task % blocks);
    const int64_t panels = gate_columns / kPanelColumns;
    const std::byte* stored = context.input(weights_input).raw() + direction * panels * parameters.weights.panel_bytes;
    auto* decoded = workspace.at<float>(thread, weights_at);
    if (routines.decode) routines.decode({&parameters.weights, stored, panels, 0, hidden}, decoded);
    const Lanes lanes{
        parameters,
        routines,
        size,
        routines.decode ? decoded : reinterpret_cast<const float*>(stored),
        parameters.linear_before_reset ? context.input(weights_input + 1).as<float>() + direction * size : nullptr,
        Rows::of(workspace.at<float>(thread, rows_at), gate_columns + 3 * size),
        split_point(batch, blocks, task % blocks + 1) - first};
    std::memset(lanes.rows.data, 0, lanes.count * lanes.rows.stride);
    const auto state_in = [&](const Tensor& tensor, int64_t item, int64_t count = 1) {
      return tensor.as<float>() + ((first + item) * directions + direction) * count * hidden;
    };

    int64_t lengths[kMaxItems];
    for (int64_t i = 0; i < lanes.count; ++i) {
      lengths[i] = parameters.is_sequence ? context.input(1 + states).integer(first + i) : 1;
      OVTRIM_CHECK(lengths[i] >= 0 && lengths[i] <= steps, "a sequence length is %ld, but there are %ld steps",
                   lengths[i], steps);
      for (int s = 0; s < states; ++s)
        std::copy_n(state_in(context.input(1 + s), i), hidden, lanes.part(i, lanes.hidden() + s));
    }
    const bool backwards = direction == 1 || parameters.direction == RecurrentDirection::reverse;
    // Items that have ended keep running on stale gates; their results were saved when they ended.
    for (int64_t step = 0, running = lanes.count;; ++step) {
      for (int64_t i = 0; i < lanes.count; ++i) {
        const auto time_of = [&](int64_t index) { return backwards ? lengths[i] - 1 - index : index; };
        float* y = parameters.is_sequence ? state_in(context.output(0), i, steps) : nullptr;
        if (y && step > 0 && step <= lengths[i])
          std::copy_n(lanes.part(i, lanes.hidden()), hidden, y + time_of(step - 1) * hidden);
        if (step < lengths[i]) {
          std::copy_n(rows_of(gates).reals((first + i) * steps + time_of(step), direction * gate_columns), gate_columns,
                      lanes.part(i, 0));
        } else if (step == lengths[i]) {
          --running;
          if (y) std::fill(y + step * hidden, y + steps * hidden, 0.0F);
          for (int s = 0; s < states; ++s) {
            std::copy_n(lanes.part(i, lanes.hidden() + s), hidden,
                        state_in(context.output(parameters.is_sequence + s), i));
          }
        }
      }
      if (running == 0) break;
      states == 2 ? lanes.advance_lstm() : lanes.advance_gru();
    }
  });
}

}  // namespace ovtrim::cpu
