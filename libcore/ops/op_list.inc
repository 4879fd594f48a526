// Every op, as OP(name, set of kernel types, the opsets that define it anew...).

// Structure, defined in libcore/graph.
OP(Parameter, NONE, 1)
OP(Constant, NONE, 1)
OP(Result, NONE, 1)

#include "libcore/ops/math/ops.inc"
#include "libcore/ops/nn/ops.inc"
#include "libcore/ops/sequence/ops.inc"
#include "libcore/ops/tensor/ops.inc"
#include "libcore/ops/vision/ops.inc"
