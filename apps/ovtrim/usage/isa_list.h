#pragma once

#include <optional>
#include <set>
#include <string>

#include "apps/ovtrim/cli/command.h"
#include "libcore/base/isa.h"

namespace ovtrim::cli {

using IsaSet = std::set<Isa>;

// "x86_64" or "aarch64", for any usual spelling. Fails on other architectures.
std::string architecture_named(const std::string& name);
std::string host_architecture();

bool belongs_to(Isa isa, const std::string& architecture);
// It never depends on this CPU.
IsaSet default_isas(const std::string& architecture = host_architecture());

void declare_isas(Options& options, IsaSet& isas);

struct TunedKernel {
  std::string family;
  Isa isa;
};

// Takes "cpu_gemm_avx2" apart. Empty for a portable kernel.
std::optional<TunedKernel> tuned_kernel_named(std::string_view name);
// The name of the same kernel for another instruction set.
std::string kernel_for(std::string_view name, Isa isa);

}  // namespace ovtrim::cli
