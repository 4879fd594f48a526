// NumPy's .npy files.
#pragma once

#include <string>

#include "libcore/base/file.h"
#include "libcore/graph/constant.h"

namespace ovtrim {

// Reads any version, byte order and memory order. The result shares `file` unless its elements had to be rearranged.
Constant parse_npy(const SharedBytes& file);

// A type that NumPy lacks is widened to one that holds its values.
void write_npy(OutputFile& file, const Tensor& tensor);

}  // namespace ovtrim
