#pragma once

namespace ovtrim::vpu {

constexpr int kShaves = 16;
constexpr int kCmxSlices = 19;  // of 20; the firmware keeps one
constexpr int kMaxStreams = 3;

constexpr char kExtractBatchPass[] = "extract-dynamic-batch";
constexpr char kPrecisionPass[] = "vpu-precision";

// How the device is shared out. The first two are per stream, and 0 leaves a number to the compiler.
struct Options {
  int shaves = 0;
  int cmx_slices = 0;
  int streams = 0;
};

}  // namespace ovtrim::vpu
