#include "libcore/runtime/executable.h"

#include "libcore/runtime/request.h"

namespace ovtrim {

std::vector<std::string> required_kernels(const Program& program, Isa isa) {
  std::vector<std::string> names(program.kernels().size());
  std::string* name = names.data();
  for (const KernelName& kernel : program.kernels()) {
    *name++ = text(kernel.per_isa ? "%s_%s" : "%s", program.text_of(kernel.name), name_of(isa));
  }
  return names;
}

Executable::Executable(Program program, KernelFinder find_kernel)
    : program_(std::move(program)), kernels_(program_.kernels().size()) {
  const auto bind = [&](Isa isa, std::string& missing) {
    size_t found = 0;
    const Kernel** kernel = kernels_.data();
    for (const std::string& name : required_kernels(program_, isa)) {
      if ((*kernel++ = find_kernel(name))) {
        ++found;
      } else {
        (missing += missing.empty() ? "" : ", ") += name;
      }
    }
    return found;
  };

  // What is reported as missing is for the instruction set that comes closest.
  std::string missing;
  size_t most_found = 0;
  bool is_bound = false;
  for (int index = kIsaCount - 1; index >= 0 && !is_bound; --index) {
    isa_ = static_cast<Isa>(index);
    if (!is_usable(isa_)) continue;
    std::string lacking;
    const size_t found = bind(isa_, lacking);
    is_bound = found == kernels_.size();
    if (missing.empty() || found > most_found) missing.swap(lacking);
    most_found = std::max(most_found, found);
  }
  for (int index = 0; index < kIsaCount && !is_bound; ++index) {
    std::string lacking;
    OVTRIM_CHECK(bind(static_cast<Isa>(index), lacking) < kernels_.size(),
                 "this runtime needs the instruction set %s, which this CPU lacks or OVTRIM_MAX_ISA forbids; trim "
                 "again with an --isa that it has",
                 name_of(static_cast<Isa>(index)));
  }
  OVTRIM_CHECK(is_bound,
               "this runtime was trimmed for other models, and lacks: %s. Run `ovtrim trim` again, with -m for this "
               "model too",
               missing.c_str());

  for (const Step& step : program_.steps()) {
    OVTRIM_CHECK(step.parameters.count == kernel(step.kernel).parameter_bytes,
                 "another version of ovtrim compiled this model; compile it again");
  }
  if (program_.blocks()[Program::kLoadBlock].steps.count == 0) return;
  auto loader = std::make_unique<Request>(*this, 1);
  loader->run_load_block();
  loader_ = std::move(loader);
}

Executable::~Executable() = default;

}  // namespace ovtrim
