// Takes the table's place in a build without oneDNN.
#include "libplugins/onednn/kernel_table.h"

namespace ovtrim::onednn {

bool is_built() { return false; }

const Kernel* find_kernel(std::string_view /*name*/) { return nullptr; }

}  // namespace ovtrim::onednn
