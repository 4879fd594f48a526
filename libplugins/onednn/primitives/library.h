// oneDNN as this process has it. All that differs between its versions 2 and 3 is in library.cpp.
#pragma once

#include <oneapi/dnnl/dnnl.hpp>

#include "libplugins/onednn/parameters.h"

namespace ovtrim::onednn {

using Dims = dnnl::memory::dims;
using Layout = dnnl::memory::desc;
using DataType = dnnl::memory::data_type;

// The first call caps oneDNN's instruction set, if OVTRIM_MAX_ISA caps that of the native kernels.
const dnnl::engine& cpu_engine();

// `wanted` if the CPU has the instructions, and else f32. Without VNNI, oneDNN's int8 sums could saturate.
Arithmetic usable_arithmetic(Arithmetic wanted);

// Sets the number of OpenMP threads for as long as it lives. That holds for the calling thread alone.
class ThreadLimit {
 public:
  explicit ThreadLimit(int threads);
  ThreadLimit(const ThreadLimit&) = delete;
  ThreadLimit& operator=(const ThreadLimit&) = delete;
  ~ThreadLimit();

 private:
  int previous_;
};

// The size of a layer, in oneDNN's terms.
struct Problem {
  Layout source, weights, bias, target;
  Dims strides, dilations, pads_begin, pads_end;
};

dnnl::primitive_desc describe_primitive(Operation operation, const Problem& problem,
                                        const dnnl::primitive_attr& attributes);
void append_eltwise(dnnl::post_ops& post_ops, dnnl::algorithm algorithm, float alpha = 0, float beta = 0);
// One for the whole source, which is given with the other arguments.
void expect_zero_point(dnnl::primitive_attr& attributes);

}  // namespace ovtrim::onednn
