// The kinds of file that benchmark_app's -i takes.
#pragma once

#include <string>

#include "libcore/graph/constant.h"
#include "libcore/runtime/program.h"

namespace ovtrim::benchmark {

bool is_input_file(const std::string& path);

// A .npy as it is; a .bin of raw elements, or a .bmp resized to `shape`, repeated for each item of a batch.
Constant read_input_file(const Program& program, int index, const std::string& path, const PartialShape& shape,
                         const std::string& layout);

// The rows of height, width and scales of 1 that some detectors take beside their image.
Constant image_info(const PartialShape& shape, const PartialShape& image, const std::string& image_layout);

}  // namespace ovtrim::benchmark
