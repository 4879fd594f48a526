#include "apps/runner/inputs.h"

#include <unistd.h>

#include "apps/library/loader.h"
#include "apps/library/ports.h"
#include "apps/runner/npy.h"
#include "apps/runner/size_guesses.h"
#include "libcore/base/convert.h"
#include "libcore/passes/options.h"

namespace ovtrim {
namespace {

constexpr int64_t kMostGuessedElements = 1 << 24;

bool is_set(const Constant& input) { return input.type != ElementType::dynamic; }

void check_shape(const Program& program, int index, const Shape& shape) {
  const PartialShape allowed = program.shape_of(program.inputs()[index]);
  OVTRIM_CHECK(allowed.contains(shape), "%s takes the shape %s, not %s", describe_input(program, index).c_str(),
               to_string(allowed).c_str(), to_string(shape).c_str());
}

Constant converted_exactly(const Constant& array, ElementType type) {
  Constant result = array.converted(type);
  if (is_real(type)) return result;
  const Constant before = array.converted(ElementType::f64);
  const Constant after = result.converted(ElementType::f64);
  const auto* given = reinterpret_cast<const double*>(before.bytes.data.get());
  const auto* kept = reinterpret_cast<const double*>(after.bytes.data.get());
  for (int64_t i = 0, count = array.size(); i < count; ++i) {
    OVTRIM_CHECK(given[i] == kept[i], "the model takes %s there, which cannot hold element %ld, %.17g", name_of(type),
                 i, given[i]);
  }
  return result;
}

void read_files(const Program& program, const std::vector<std::string>& files, std::vector<Constant>& inputs) {
  // Named files first, so that the others fill the inputs that are left.
  for (const bool named : {true, false}) {
    for (const std::string& file : files) {
      const size_t equals = access(file.c_str(), F_OK) == 0 ? std::string::npos : file.find('=');
      if (named != (equals != std::string::npos)) continue;
      int index = named ? find_port(program, program.inputs(), {file.data(), equals}, "input") : 0;
      while (!named && index < std::ssize(inputs) && is_set(inputs[index])) ++index;
      OVTRIM_CHECK(index < std::ssize(inputs), "'%s' is one file too many: the model has %zu input(s)", file.c_str(),
                   inputs.size());
      OVTRIM_CHECK(!is_set(inputs[index]), "%s is given twice", describe_input(program, index).c_str());
      inputs[index] = read_input(program, index, file.c_str() + (named ? equals + 1 : 0));
    }
  }
}

// Narrows the shapes that seeded inputs may have to those that the user chose.
void apply_data_shapes(const Program& program, const std::string& spelling, std::vector<PartialShape>& allowed) {
  const std::vector<InputShape> shapes = parse_input_shapes(spelling);
  int next = 0;
  for (const InputShape& given : shapes) {
    const Shape shape = given.shape.to_shape();
    if (shapes.size() == 1 && given.input.empty()) {
      bool fits_one = false;
      for (PartialShape& each : allowed) {
        if (!each.contains(shape)) continue;
        each = shape;
        fits_one = true;
      }
      if (fits_one) return;
    }
    const int index = given.input.empty() ? next++ : find_port(program, program.inputs(), given.input, "input");
    OVTRIM_CHECK(index < std::ssize(allowed), "--data-shape has more shapes than the model has inputs");
    check_shape(program, index, shape);
    allowed[index] = shape;
  }
}

// An input that is declared like one that the user gave, such as a mask beside its tokens, gets the same shape.
void follow_given_inputs(const Program& program, const std::vector<Constant>& given,
                         std::vector<PartialShape>& allowed) {
  for (size_t i = 0; i < given.size(); ++i) {
    if (!is_set(given[i])) continue;
    const PartialShape declared = program.shape_of(program.inputs()[i]);
    for (PartialShape& each : allowed) {
      if (each == declared) each = given[i].shape;
    }
  }
}

}  // namespace

std::string describe_input(const Program& program, int index) {
  const char* name = first_name(program, program.inputs()[index]);
  return *name ? text("input %d '%s'", index, name) : text("input %d", index);
}

Constant read_input(const Program& program, int index, const std::string& path) try {
  Constant array = parse_npy(map_file(path));
  check_shape(program, index, array.shape);
  const ElementType type = program.inputs()[index].type;
  return array.type == type ? array : converted_exactly(array, type);
} catch (const Error& error) {
  fail_in_file(path, error);
}

Constant seeded_tensor(ElementType type, const Shape& shape, uint64_t seed) {
  constexpr int64_t kBlock = 256;
  const int64_t count = element_count(shape);
  const bool is_byte = type == ElementType::u8 || type == ElementType::i8;
  const int kept_bits = is_real(type) ? 24 : is_byte ? 8 : 1;
  const float scale = is_real(type) ? 0x1p-24F : 1;
  std::byte* target = nullptr;
  Constant tensor{type, shape, SharedBytes::allocate(bytes_of(type, count), target)};
  uint64_t state = (seed + 1) * 0x9E3779B97F4A7C15;
  for (int64_t done = 0; done < count; done += kBlock) {
    float values[kBlock];
    for (float& value : values) {
      state = state * 6364136223846793005 + 1442695040888963407;  // Knuth's MMIX generator
      value = static_cast<float>(static_cast<int32_t>(state >> (64 - kept_bits))) * scale;
    }
    if (done == 0 && kept_bits == 1) values[0] = 1;  // so that no count is zero, and no mask empty
    convert_elements(ElementType::f32, values, type, target + bytes_of(type, done), std::min(kBlock, count - done));
  }
  return tensor;
}

void set_inputs(Request& request, const std::vector<Constant>& inputs) {
  for (int i = 0; i < std::ssize(inputs); ++i) request.set_input(i, inputs[i].shape, inputs[i].bytes.data.get());
}

Trial trial_run(Request& request, const InputOptions& options) {
  const Program& program = request.program();
  const int count = static_cast<int>(program.inputs().size());
  std::vector<Constant> given(count);
  read_files(program, options.files, given);
  std::vector<PartialShape> allowed(count);
  for (int i = 0; i < count; ++i) allowed[i] = program.shape_of(program.inputs()[i]);
  if (!options.data_shape.empty()) apply_data_shapes(program, options.data_shape, allowed);
  return trial_run(request, given, std::move(allowed));
}

Trial trial_run(Request& request, const std::vector<Constant>& given, std::vector<PartialShape> allowed) {
  const Program& program = request.program();
  const int count = static_cast<int>(given.size());
  follow_given_inputs(program, given, allowed);
  Trial trial{std::vector<Constant>(count)};
  std::string tried;
  for (SizeGuesses guesses; guesses.next();) {
    trial.seeded.clear();
    bool is_open = false;
    try {
      for (int i = 0; i < count; ++i) {
        trial.inputs[i] = given[i];
        if (is_set(given[i])) continue;
        const ElementType type = program.inputs()[i].type;
        const Shape shape = guesses.shape_within(allowed[i]);
        is_open |= !allowed[i].is_static();
        trial.seeded += text("%s%s %s %s", trial.seeded.empty() ? "" : ", ", describe_input(program, i).c_str(),
                             name_of(type), to_string(shape).c_str());
        OVTRIM_CHECK(allowed[i].is_static() || element_count(shape) <= kMostGuessedElements,
                     "that is too large to try");
        trial.inputs[i] = seeded_tensor(type, shape, i);
      }
      const std::string attempt = text("%s;", trial.seeded.c_str());
      if (tried.contains(attempt)) continue;
      tried += attempt;
      set_inputs(request, trial.inputs);
      request.infer();
      trial.failure.clear();
      break;
    } catch (const Error& error) {
      if (trial.seeded.empty()) throw;
      request.reset_state();
      guesses.learn_from(error.what());
      if (!trial.succeeded()) continue;
      trial.failure = text("it does not run on seeded data for %s: %s. Give real data with --input%s",
                           trial.seeded.c_str(), error.what(), is_open ? ", or the sizes with --data-shape" : "");
      if (!is_open) break;
    }
  }
  return trial;
}

}  // namespace ovtrim
