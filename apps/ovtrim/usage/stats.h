// Usage files in the terms of this version of ovtrim. A model has a run for each instruction set, with the kernels of
// its Program. If it was collected as IR, one more run, without an instruction set, has what reading it takes.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "apps/ovtrim/usage/isa_list.h"
#include "libcc/usage/usage_file.h"

namespace ovtrim::cli {

constexpr std::string_view kKernelDomain = "FACTORY_ovtrim_kernel";

// As cc::read_usage(), but also fails on contradictions, and on ovtrim's own regions that this version does not know.
cc::Usage read_stats(const std::vector<std::string>& patterns, cc::Numbers numbers);

// The kernel that a row asks for, if any.
std::optional<std::string> kernel_in(const cc::Region& region);

// What a runtime for .ovt files needs of `usage`.
cc::Usage kernels_alone(const cc::Usage& usage);

// The same models, for other instruction sets.
cc::Usage retargeted(const cc::Usage& usage, const IsaSet& isas);

IsaSet isas_in(const cc::Usage& usage);

bool reads_ir(const cc::Usage& usage);

// Every kernel that there is.
cc::Usage all_kernels(const IsaSet& isas);

}  // namespace ovtrim::cli
