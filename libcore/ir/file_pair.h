#pragma once

#include "libcore/base/file.h"

namespace ovtrim::ir {

// Puts two finished drafts in place, so that no moment and no failure leaves an xml beside another model's bin.
void commit_pair(OutputFile& xml, const std::string& xml_path, OutputFile& bin, const std::string& bin_path);

}  // namespace ovtrim::ir
