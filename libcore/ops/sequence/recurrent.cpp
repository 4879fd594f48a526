// The LSTM, GRU and RNN cells and sequences. A cell runs as a sequence of one step.
#include <cmath>

#include "libcore/ops/nn/common.h"
#include "libcore/ops/op.h"
#include "libcore/ops/sequence/attributes.h"

namespace ovtrim {
namespace {

// One step of one batch item in one direction.
struct Step {
  const RecurrentAttributes& attributes;
  const float* recurrence;  // R
  const float* bias;        // null if there is none
  float* gates;             // holds W * x + B, and has room for one more gate
  float* hidden;
  float* cell;

  // R * state, for one row of the gates.
  float recur(int64_t row, const float* state) const {
    return dot_product(recurrence + row * attributes.hidden_size, state, attributes.hidden_size);
  }
  float gate(int64_t row) const { return activate(attributes.gate_activation, clipped(gates[row])); }
  float candidate(int64_t row) const { return activate(attributes.candidate_activation, clipped(gates[row])); }
  float clipped(float x) const { return attributes.clip > 0 ? std::clamp(x, -attributes.clip, attributes.clip) : x; }
  void add_recurrence(int64_t rows) const {
    for (int64_t row = 0; row < rows; ++row) gates[row] += recur(row, hidden);
  }

  static float activate(RecurrentActivation activation, float x) {
    if (activation == RecurrentActivation::sigmoid) return 1 / (1 + std::exp(-x));
    return activation == RecurrentActivation::tanh ? std::tanh(x) : std::max(x, 0.0F);
  }
};

void advance_rnn(const Step& step) {
  const int64_t size = step.attributes.hidden_size;
  step.add_recurrence(size);
  for (int64_t i = 0; i < size; ++i) step.hidden[i] = step.candidate(i);
}

void advance_gru(const Step& step) {
  const int64_t size = step.attributes.hidden_size;
  step.add_recurrence(2 * size);
  float* reset_hidden = step.gates + 3 * size;
  for (int64_t i = 0; i < size; ++i) reset_hidden[i] = step.gate(size + i) * step.hidden[i];
  for (int64_t row = 2 * size; row < 3 * size; ++row) {
    if (step.attributes.linear_before_reset) {
      step.gates[row] +=
          step.gate(row - size) * (step.recur(row, step.hidden) + (step.bias ? step.bias[row + size] : 0));
    } else {
      step.gates[row] += step.recur(row, reset_hidden);
    }
  }
  for (int64_t i = 0; i < size; ++i) {
    const float update = step.gate(i);
    step.hidden[i] = (1 - update) * step.candidate(2 * size + i) + update * step.hidden[i];
  }
}

void advance_lstm(const Step& step) {
  const int64_t size = step.attributes.hidden_size;
  step.add_recurrence(4 * size);
  for (int64_t i = 0; i < size; ++i) {
    step.cell[i] = step.gate(i) * step.cell[i] + step.gate(size + i) * step.candidate(2 * size + i);
    step.hidden[i] = step.gate(3 * size + i) * Step::activate(step.attributes.output_activation, step.cell[i]);
  }
}

// What tells the six ops apart.
struct Layer {
  int gates;
  bool is_sequence;

  bool is_lstm() const { return gates == 4; }
  bool is_gru() const { return gates == 3; }
  int states() const { return is_lstm() ? 2 : 1; }
  int lengths_input() const { return 1 + states(); }
  int weights_input() const { return lengths_input() + is_sequence; }
  int64_t bias_size(const RecurrentAttributes& attributes) const {
    return (gates + (is_gru() && attributes.linear_before_reset)) * attributes.hidden_size;
  }
  int64_t directions(const RecurrentAttributes& attributes) const {
    return is_sequence && attributes.direction == RecurrentDirection::bidirectional ? 2 : 1;
  }
};

// The attribute is one list of names, such as "sigmoid, tanh".
void bind_activations(std::span<RecurrentActivation* const> activations, AttributeVisitor& visit) {
  constexpr std::string_view kNames[] = {"sigmoid", "tanh", "relu"};
  std::string list;
  for (const RecurrentActivation* activation : activations) {
    list.append(list.empty() ? "" : ",").append(kNames[static_cast<int>(*activation)]);
  }
  visit("activations", list);
  std::erase(list, ' ');
  for (char& letter : list) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  for (size_t i = 0; i < activations.size() && !list.empty(); ++i) {
    const std::string name = list.substr(0, list.find(','));
    list.erase(0, name.size() + 1);
    const auto* found = std::ranges::find(kNames, name);
    OVTRIM_CHECK(found != std::end(kNames), "the activation '%s' is none of sigmoid, tanh and relu", name.c_str());
    *activations[i] = static_cast<RecurrentActivation>(found - kNames);
  }
}

[[gnu::cold]] void bind_layer(Layer layer, RecurrentAttributes& attributes, AttributeVisitor& visit) {
  visit("hidden_size", attributes.hidden_size);
  RecurrentActivation* const all[] = {&attributes.gate_activation, &attributes.candidate_activation,
                                      &attributes.output_activation};
  bind_activations(layer.gates == 1 ? std::span(all).subspan(1, 1) : std::span(all).first(layer.gates - 1), visit);
  visit("clip", attributes.clip);
  if (layer.is_sequence) visit("direction", attributes.direction, {"forward", "reverse", "bidirectional"});
  if (layer.is_gru()) visit("linear_before_reset", attributes.linear_before_reset);
  if (layer.is_lstm() && visit.version() == 1) {
    // OpenVINO also writes a weights_format, but its gates keep the specification's order whatever that says.
    bool input_forget = false;
    visit("input_forget", input_forget);
    OVTRIM_CHECK(!input_forget, "input_forget is not supported");
  }
}

[[gnu::cold]] void infer_layer(Layer layer, const RecurrentAttributes& attributes, ShapeContext& context) {
  context.set_output_count(layer.is_sequence + layer.states());
  expect_positive("hidden_size", attributes.hidden_size);
  const int64_t hidden = attributes.hidden_size;
  const int64_t directions = layer.directions(attributes);
  const auto with_directions = [&](int axis, PartialShape shape) {
    if (layer.is_sequence) shape.insert(axis, directions);
    return shape;
  };
  const PartialShape x = expect_shape(context, 0, PartialShape::dynamic(2 + layer.is_sequence));
  PartialShape state = with_directions(1, {x[0], hidden});
  for (int i = 0; i < layer.states(); ++i) state = expect_shape(context, 1 + i, state);
  const int weights = layer.weights_input();
  OVTRIM_CHECK(context.input_count() <= weights + 3, "peephole weights are not supported");
  expect_shape(context, weights, with_directions(0, {layer.gates * hidden, x.back()}));
  expect_shape(context, weights + 1, with_directions(0, {layer.gates * hidden, hidden}));
  if (context.input_count() > weights + 2) {
    expect_shape(context, weights + 2, with_directions(0, {layer.bias_size(attributes)}));
  }
  if (layer.is_sequence) {
    expect_shape(context, layer.lengths_input(), {state[0]});
    context.set_shape(0, {state[0], directions, x[1], hidden});
  }
  for (int i = 0; i < layer.states(); ++i) context.set_shape(layer.is_sequence + i, state);
}

void run_layer(Layer layer, void (*advance)(const Step&), const RecurrentAttributes& attributes,
               const KernelContext& context) {
  const Tensor& x = context.input(0);
  const int64_t steps = layer.is_sequence ? x.shape[1] : 1;
  const int64_t features = x.shape.back();
  const int64_t hidden = attributes.hidden_size;
  const int64_t rows = layer.gates * hidden;
  const int64_t directions = layer.directions(attributes);
  const int weights_input = layer.weights_input();
  const bool has_bias = context.input_count() > weights_input + 2;
  auto* all_gates = context.scratch<float>((rows + hidden) * context.threads.size());

  context.threads.parallel_for(x.shape[0] * directions, [&](int64_t lane, int thread) {
    const int64_t item = lane / directions;
    const int64_t direction = lane % directions;
    const int64_t length = layer.is_sequence ? context.input(layer.lengths_input()).integer(item) : 1;
    OVTRIM_CHECK(length >= 0 && length <= steps, "a sequence length is %ld, but there are %ld steps", length, steps);
    float* states[2] = {};
    for (int i = 0; i < layer.states(); ++i) {
      states[i] = context.output(layer.is_sequence + i).as<float>() + lane * hidden;
      std::copy_n(context.input(1 + i).as<float>() + lane * hidden, hidden, states[i]);
    }
    const auto parameters = [&](int input, int64_t size) {
      return context.input(input).as<float>() + direction * size;
    };
    const float* weights = parameters(weights_input, rows * features);
    const Step step{attributes,
                    parameters(weights_input + 1, rows * hidden),
                    has_bias ? parameters(weights_input + 2, layer.bias_size(attributes)) : nullptr,
                    all_gates + thread * (rows + hidden),
                    states[0],
                    states[1]};
    float* y = layer.is_sequence ? context.output(0).as<float>() + lane * steps * hidden : nullptr;
    const bool backwards = direction == 1 || attributes.direction == RecurrentDirection::reverse;
    for (int64_t i = 0; i < length; ++i) {
      const int64_t time = backwards ? length - 1 - i : i;
      const float* input = x.as<float>() + (item * steps + time) * features;
      for (int64_t row = 0; row < rows; ++row) {
        step.gates[row] = dot_product(weights + row * features, input, features) + (has_bias ? step.bias[row] : 0);
      }
      advance(step);
      if (y) std::copy_n(step.hidden, hidden, y + time * hidden);
    }
    if (y) std::fill(y + length * hidden, y + steps * hidden, 0.0F);
  });
}

template <int kGates, auto kAdvance, bool kIsSequence>
struct Recurrent : Op {
  using Attributes = RecurrentAttributes;
  static constexpr Layer kLayer{kGates, kIsSequence};

  static void bind(Attributes& attributes, AttributeVisitor& visit) { bind_layer(kLayer, attributes, visit); }
  static void infer(const Attributes& attributes, ShapeContext& context) { infer_layer(kLayer, attributes, context); }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    run_layer(kLayer, kAdvance, attributes, context);
  }
};

}  // namespace

OVTRIM_DEFINE_OP(RNNCell, REAL, Recurrent<1, advance_rnn, false>);
OVTRIM_DEFINE_OP(GRUCell, REAL, Recurrent<3, advance_gru, false>);
OVTRIM_DEFINE_OP(LSTMCell, REAL, Recurrent<4, advance_lstm, false>);
OVTRIM_DEFINE_OP(RNNSequence, REAL, Recurrent<1, advance_rnn, true>);
OVTRIM_DEFINE_OP(GRUSequence, REAL, Recurrent<3, advance_gru, true>);
OVTRIM_DEFINE_OP(LSTMSequence, REAL, Recurrent<4, advance_lstm, true>);

}  // namespace ovtrim
