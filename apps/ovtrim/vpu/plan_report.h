#pragma once

#include <string>

#include "libplugins/vpu/plan.h"

namespace ovtrim::cli {

// Resources, memory and a line for each stage that does work. The problems are left to the error message.
std::string text_of(const vpu::Plan& plan);

}  // namespace ovtrim::cli
