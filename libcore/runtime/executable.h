#pragma once

#include <memory>
#include <string>
#include <vector>

#include "libcore/base/isa.h"
#include "libcore/ops/kernel.h"
#include "libcore/runtime/program.h"

namespace ovtrim {

class Request;

// Null for a kernel that this build lacks.
using KernelFinder = const Kernel* (*)(std::string_view name);

// The name of each of the Program's kernels on one instruction set. It is all that a runtime needs to run the Program
// there, whatever the shapes, branches and threads: collect, info and the check at load all ask this function.
std::vector<std::string> required_kernels(const Program& program, Isa isa);

// A Program bound to this runtime's kernels, for the best instruction set that they and the CPU have in common.
// It is immutable, and must outlive its Requests.
class Executable {
 public:
  // Fails with a list of every kernel that is missing.
  Executable(Program program, KernelFinder find_kernel);
  ~Executable();

  const Program& program() const { return program_; }
  Isa isa() const { return isa_; }
  const Kernel& kernel(uint32_t index) const { return *kernels_[index]; }

 private:
  friend class Request;

  Program program_;
  Isa isa_ = Isa::scalar;
  std::vector<const Kernel*> kernels_;
  std::unique_ptr<Request> loader_;  // ran the load block, and holds its results for all Requests
};

}  // namespace ovtrim
