#include "test/fuzz/targets.h"

#include <cmath>
#include <cstring>

#include "apps/library/pipeline.h"
#include "apps/runner/inputs.h"
#include "apps/runner/npy.h"
#include "libcc/usage/header.h"
#include "libcc/usage/usage_file.h"
#include "libcore/base/convert.h"
#include "libcore/ir/reader.h"
#include "libcore/ir/writer.h"

namespace ovtrim::fuzz {
namespace {

constexpr int64_t kMaxElements = 1 << 14;

// Exactly as large as its contents, so that AddressSanitizer sees a read past the end.
SharedBytes exact_copy(std::string_view contents) {
  auto* data = static_cast<std::byte*>(operator new(contents.size(), std::align_val_t{kAlignment}));
  std::memcpy(data, contents.data(), contents.size());
  return {{data, [](std::byte* held) { operator delete(held, std::align_val_t{kAlignment}); }}, std::ssize(contents)};
}

// A sound model may compute for as long as it likes, so only a small one is run, and not for long.
bool is_small(const Graph& graph) {
  for (const Node* node : graph.ordered_nodes()) {
    for (int i = 0; i < node->output_count(); ++i) {
      const PartialShape& shape = node->output(i).shape;
      if (element_count(shape).min > kMaxElements) return false;
    }
    if (!std::ranges::all_of(node->bodies, [](const Body& body) { return is_small(*body.graph); })) return false;
  }
  return true;
}

// A loop whose body runs no step would never meet the StepLimit.
bool every_body_works(const Program& program) {
  return std::ranges::all_of(program.blocks().subspan(Program::kMainBlock + 1), [&](const Block& body) {
    return std::ranges::any_of(program.steps().subspan(body.steps.begin, body.steps.count),
                               [](const Step& step) { return !(step.flags & (Step::kView | Step::kRunsAtReshape)); });
  });
}

class StepLimit final : public StepObserver {
  void before(uint32_t /*step*/) override { OVTRIM_CHECK(++steps_ < 1000, "it takes too many steps"); }
  void after(uint32_t /*step*/, const KernelContext& context) override {
    for (const Tensor* output : context.outputs) OVTRIM_CHECK(output->size() <= kMaxElements, "it is too large");
  }
  int steps_ = 0;
};

// Gives one element a value that no index, size or coordinate should have.
void spoil(Constant& input, Random& random) {
  constexpr double kValues[] = {-1, -9, 2, 7, 1000, 0x1p31 - 1, -0x1p31, 0x1p62, 1e30, -1e30, HUGE_VAL, NAN};
  const int width = bits_of(input.type) / 8;
  if (width == 0 || input.size() == 0) return;
  input.bytes = exact_copy({reinterpret_cast<const char*>(input.bytes.data.get()), size_t(input.bytes.size)});
  std::byte* element = const_cast<std::byte*>(input.bytes.data.get()) + random() % input.size() * width;
  convert_elements(ElementType::f64, &kValues[random() % std::size(kValues)], input.type, element, 1);
}

void run(const Executable& executable, Random random) try {
  Request request(executable, 1);
  StepLimit limit;
  request.set_observer(&limit);
  Trial trial = trial_run(request, {});
  if (!trial.succeeded() || trial.inputs.empty()) return;
  spoil(trial.inputs[random() % trial.inputs.size()], random);
  set_inputs(request, trial.inputs);
  request.infer();
} catch (const Error&) {  // NOLINT(bugprone-empty-catch): the model was accepted, and only these inputs were not
}

bool accepts_ir(std::string_view input) try {
  const size_t mark = std::min(input.find(kWeightsMark), input.size());
  const std::string_view weights = input.substr(std::min(mark + kWeightsMark.size(), input.size()));
  Graph graph = read_ir(input.substr(0, mark), exact_copy(weights));
  const PipelineOptions options;
  prepare(graph, options);
  measure_ir(graph);
  const Executable executable(compile(graph, options), find_kernel);
  if (is_small(graph) && every_body_works(executable.program()))
    run(executable, Random(std::hash<std::string_view>()(input)));
  return true;
} catch (const Error&) {
  return false;
}

// Gives damaged bytes the length and checksum of sound ones, so that they reach the checks behind those.
Program sealed(std::string_view input) {
  std::string padded(input);
  padded.resize(round_up(std::max(std::ssize(input), int64_t{sizeof(Program::Header)}), kAlignment));
  const SharedBytes image = exact_copy(padded);
  auto& header = *reinterpret_cast<Program::Header*>(const_cast<std::byte*>(image.data.get()));
  header.file_bytes = image.size;
  header.checksum = Program::checksum_of(header);
  return Program(image);
}

// Kernels trust their parameters, which only the checksum covers. This stands in for them in the load block.
const Kernel* find_idle_kernel(std::string_view name) {
  static std::map<const Kernel*, Kernel> stand_ins;
  const Kernel* real = find_kernel(name);
  if (!real) return nullptr;
  Kernel& idle = stand_ins.emplace(real, *real).first->second;
  idle.infer = [](const void* /*parameters*/, ShapeContext& /*context*/) { fail("kernels are not run"); };
  idle.run = [](const void* /*parameters*/, const KernelContext& /*context*/) { fail("kernels are not run"); };
  return &idle;
}

bool accepts_ovt(std::string_view input) try {
  const Executable executable(sealed(input), find_idle_kernel);
  const Request request(executable, 1);
  const Program& program = executable.program();
  std::string shown = text("%s %s", program.name(), program.device());
  for (const auto ports : {program.inputs(), program.outputs(), program.variables()}) {
    for (const Port& port : ports) {
      shown = name_of(port.type) + to_string(program.shape_of(port));
      for (uint32_t i = 0; i < port.names.count; ++i) shown = program.name_of(port, i);
    }
  }
  for (const Layer& layer : program.layers())
    shown = text("%s %s", program.text_of(layer.name), program.text_of(layer.type));
  return true;
} catch (const Error&) {
  return false;
}

bool accepts_npy(std::string_view input) try {
  const Constant array = parse_npy(exact_copy(input));
  std::vector<float> values(array.size());
  convert_elements(array.type, array.bytes.data.get(), ElementType::f32, values.data(), array.size());
  return true;
} catch (const Error&) {
  return false;
}

bool accepts_csv(std::string_view input) {
  std::string header;
  cc::Usage usage;
  try {
    cc::parse_usage(input, "fuzz.csv", cc::Numbers::kRead, usage);
    header = cc::header_of(usage);
  } catch (const std::runtime_error&) {
    return false;
  }
  cc::Usage again;
  cc::parse_usage(cc::csv_of(usage), "written.csv", cc::Numbers::kRead, again);
  OVTRIM_CHECK(cc::header_of(again) == header, "writing the usage and reading it back changes its header");
  return true;
}

constexpr Target kTargets[] = {{"ir", accepts_ir, mutate_xml},
                               {"ovt", accepts_ovt, mutate_words},
                               {"npy", accepts_npy, mutate_fields},
                               {"csv", accepts_csv, mutate_fields}};

}  // namespace

const Target& chosen_target() {
  static const char* const name = std::getenv("OVTRIM_FUZZ_TARGET");
  for (const Target& target : kTargets) {
    if (name && target.name == name) return target;
  }
  fail("set OVTRIM_FUZZ_TARGET to ir, ovt, npy or csv");
}

}  // namespace ovtrim::fuzz
