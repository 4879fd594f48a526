#pragma once

#include "apps/ovtrim/system/process.h"
#include "apps/ovtrim/usage/isa_list.h"
#include "libcc/usage/usage.h"

namespace ovtrim::cli {

// Runs the user's program, and gives what its threads and child processes asked of the full runtime.
cc::Usage collect_application(const Words& command, const IsaSet& isas);

}  // namespace ovtrim::cli
