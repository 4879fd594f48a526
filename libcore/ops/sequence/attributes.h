// The attributes that passes and plugins read. A default-constructed struct suits the newest version of its op.
#pragma once

#include <cstdint>

namespace ovtrim {

enum class RecurrentActivation : uint8_t { sigmoid, tanh, relu };
enum class RecurrentDirection : uint8_t { forward, reverse, bidirectional };

// The LSTM, GRU and RNN cells and sequences. With D directions, G gates and H = hidden_size:
//
//             x                   states (LSTM: h, c)  lengths  W                R              B
//   cell      [batch, in]         [batch, H]                    [G * H, in]      [G * H, H]     [G * H], optional
//   sequence  [batch, steps, in]  [batch, D, H]        [batch]  [D, G * H, in]   [D, G * H, H]  [D, G * H]
//
// A cell yields its states. A sequence yields y [batch, D, steps, H], zero past each length, and then its states.
// The gates are in the order f, i, c, o (LSTM) and z, r, h (GRU).
struct RecurrentAttributes {
  int64_t hidden_size = 0;
  // Bounds the argument of the gate and candidate activations, unless it is 0.
  float clip = 0;
  RecurrentActivation gate_activation = RecurrentActivation::sigmoid;  // unused by RNN
  RecurrentActivation candidate_activation = RecurrentActivation::tanh;
  RecurrentActivation output_activation = RecurrentActivation::tanh;  // LSTM only
  RecurrentDirection direction = RecurrentDirection::forward;
  // GRU only: B has a fourth part, which is added to R * h before the reset gate scales it.
  bool linear_before_reset = false;
  uint8_t unused[7]{};
};

}  // namespace ovtrim
