// A model's inputs, from the user's files or made up.
#pragma once

#include <string>
#include <vector>

#include "libcore/graph/constant.h"
#include "libcore/runtime/request.h"

namespace ovtrim {

struct InputOptions {
  std::vector<std::string> files;  // each [NAME=]FILE.npy; unnamed ones go in the model's order
  std::string data_shape;          // of seeded inputs: "[1,3,64,64]" for all that allow it, or "ids[1,8],mask[1,8]"
};

// Reads a .npy as that input: in the port's type, provided that no integer changes on the way.
Constant read_input(const Program& program, int index, const std::string& path);

// The same on every machine: reals in [0, 1), any bytes, and wider integers that are 0 or 1, as indices and masks
// allow.
Constant seeded_tensor(ElementType type, const Shape& shape, uint64_t seed);

// "input 0 'image'", for messages.
std::string describe_input(const Program& program, int index);

void set_inputs(Request& request, const std::vector<Constant>& inputs);

struct Trial {
  std::vector<Constant> inputs;  // in the model's order; the Request reads them in place
  std::string seeded;            // describes the inputs that were made up; empty if none was
  std::string failure;           // if no made-up data fits: the cause, and the option to give

  bool succeeded() const { return failure.empty(); }
};

// Runs one inference, and leaves its outputs in the Request. Inputs without a file get seeded data, and their open
// dimensions a few sizes in turn. A fault in what the user gave is thrown; one in what was made up is the Trial's
// failure.
Trial trial_run(Request& request, const InputOptions& options);
// The same, with an empty Constant for each input that is not given, and the shapes that those may have.
Trial trial_run(Request& request, const std::vector<Constant>& given, std::vector<PartialShape> allowed);

}  // namespace ovtrim
