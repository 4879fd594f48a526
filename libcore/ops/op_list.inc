// Every op, as OP(name, set of kernel types, the opsets that define it anew...).

// Structure, defined in libcore/graph.
OP(Parameter, NONE, 1)
OP(Constant, NONE, 1)
OP(Result, NONE, 1)

// Control flow and state, defined in libcore/graph, with their kernels in libcore/runtime.
OP(Loop, ANY, 5)
OP(TensorIterator, ANY, 1)
OP(If, ANY, 8)
OP(ReadValue, ANY, 3, 6)
OP(Assign, ANY, 3, 6)

#include "libcore/ops/math/ops.inc"
#include "libcore/ops/nn/ops.inc"
#include "libcore/ops/sequence/ops.inc"
#include "libcore/ops/tensor/ops.inc"
#include "libcore/ops/vision/ops.inc"
