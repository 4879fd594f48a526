// The pipeline, in order. A pass is chosen when the model holds one of its triggers and one of its anchors. These are
// op types; "" stands for any op, and "?" for a dynamic shape.
//
//   STEP(key, summary)                      runs once on the model, if the options ask for it
//   SWEEP(key, triggers, summary)           is called for the model and for each body
//   RULE(key, triggers, anchors, summary)   is called for each anchor, and may give a value to replace it
//
// Sweeps and rules repeat until they find nothing more. A key names the function, and the pass in usage files; the
// command line spells it with dashes.

// clang-format off
STEP(set_shapes, "gives the inputs the shapes of --shape")
STEP(preprocess, "builds in --input-type, --input-layout, --reverse-channels, --mean and --scale")
STEP(remove_dead_code, "removes the layers that no output or state depends on")

// Sharing comes first, so that no later pass takes equal weights for private ones and stores them twice.
SWEEP(share_constants, "Constant", "keeps one of several equal constants")
SWEEP(share_subexpressions, "", "keeps one of several equal layers with equal inputs")
RULE(unroll_if, "If", "If", "inlines the branch that a constant condition chooses")
RULE(push_constants, "If Loop TensorIterator", "If Loop TensorIterator", "moves constant inputs into bodies, and drops unused ones")
// These two make a fold unnecessary, so they come before it.
RULE(transpose_into_matmul, "Transpose", "MatMul", "turns a Transpose into a flag of MatMul")
RULE(drop_broadcasts, "Broadcast Tile", "", "drops a Broadcast or Tile that an element-wise consumer does by itself")
RULE(rearrange_weights, "Convert FakeQuantize", "Reshape Squeeze Unsqueeze Transpose Concat Slice StridedSlice Gather Split VariadicSplit", "folds what only moves compressed weights, in their stored type")
SWEEP(fold_constants, "", "computes what depends on constants and static shapes alone")
SWEEP(simplify_shapes, "?", "follows dynamic dimensions, to share shape arithmetic or do without it")
RULE(merge_gathers, "ShapeOf", "Concat Unsqueeze Reshape", "merges the Gathers that pick neighbouring dimensions")
RULE(eliminate_no_ops, "", "", "drops layers that change nothing")
RULE(merge_converts, "", "Convert ConvertLike", "skips a lossless Convert before another, and makes a Convert of a ConvertLike")
RULE(merge_split_concat, "Split VariadicSplit", "Concat", "drops a Split that is joined again, or makes it a Gather")

// Patterns come before the linear passes, which would move their constants away.
RULE(fuse_clamp, "Minimum Maximum Clamp", "Minimum Maximum Clamp Relu", "makes a Clamp of a lower and an upper limit")
RULE(fuse_gelu, "Erf Tanh", "Multiply Divide", "makes a Gelu of its erf or tanh formula")
RULE(fuse_softplus, "Log", "Log", "makes a SoftPlus of log(1 + exp(x))")
RULE(fuse_swish, "Sigmoid Exp SoftPlus", "Multiply Divide", "makes a Swish or Mish of its formula")
RULE(fuse_hswish, "Clamp HSigmoid", "Multiply Divide", "makes an HSwish of x * relu6(x + 3) / 6")
RULE(fuse_hsigmoid, "Clamp", "Multiply Divide Clamp", "makes an HSigmoid of relu6(x + 3) / 6")
RULE(fuse_prelu, "Maximum Minimum Negative Select PRelu Multiply", "Maximum Add Subtract Select PRelu", "makes a PRelu of max(x, a * x) and its equivalents")
RULE(fuse_mvn, "ReduceMean", "Divide Multiply", "makes an MVN of a spelled-out layer norm")
RULE(fuse_group_norm, "MVN", "Add", "makes a GroupNormalization of an MVN between Reshapes, with its scale and bias")
RULE(fuse_softmax, "Exp", "Divide", "makes a Softmax of its formula")
RULE(fuse_normalize_l2, "ReduceSum ReduceL2", "Divide Multiply", "makes a NormalizeL2 of its formula")
RULE(fuse_attention, "Softmax", "MatMul", "makes a ScaledDotProductAttention of two MatMuls around a Softmax")
RULE(fuse_depth_to_space, "Transpose", "Reshape", "makes a DepthToSpace of Reshape, Transpose, Reshape")
RULE(fuse_channel_shuffle, "Transpose", "Reshape", "makes a ShuffleChannels of Reshape, Transpose, Reshape")

RULE(merge_transposes, "Transpose", "Transpose", "merges or cancels consecutive Transposes")
SWEEP(sink_transposes, "Transpose", "changes the layout of a region where that leaves fewer Transposes")
RULE(transpose_past_reduction, "Transpose", "", "reduces before transposing")
RULE(transpose_to_reshape, "Transpose", "Transpose", "makes a Reshape of a Transpose that moves only axes of size 1")
RULE(merge_reshapes, "Reshape Squeeze Unsqueeze", "Reshape Squeeze Unsqueeze", "makes one of a chain of Reshape, Squeeze and Unsqueeze")
RULE(merge_reductions, "ReduceMean ReduceSum ReduceMax ReduceMin", "", "merges a reduction with the next one, or with a Reshape that restores its axes")
RULE(merge_concats, "Concat", "Concat", "makes one of nested Concats")
SWEEP(merge_slices, "Slice StridedSlice", "makes a VariadicSplit of the slices that divide a tensor")
RULE(fuse_pad, "Pad", "Convolution GroupConvolution AvgPool", "moves a Pad with zeros into a convolution or an AvgPool")

RULE(decompose_batch_norm, "BatchNormInference", "BatchNormInference", "makes a Multiply and an Add of a batch norm")
RULE(divide_to_multiply, "Divide", "Divide", "multiplies by the reciprocal of a constant divisor")
RULE(subtract_to_add, "Subtract", "Subtract", "adds the negative of a constant")
RULE(fuse_inverses, "Negative Power", "Add Multiply", "makes a Subtract of x + -y, and a Divide of x * y^-1")
RULE(fuse_linear_ops, "Add Multiply", "Add Multiply", "merges a run of constant Adds and Multiplies")
RULE(fuse_output_scale, "Multiply", "Multiply", "moves a scale after a convolution or MatMul onto its weights")
RULE(fuse_input_scale, "Multiply", "Convolution GroupConvolution", "moves a scale before a convolution onto its weights")
RULE(fuse_into_quantize, "FakeQuantize", "FakeQuantize", "moves a Relu, Clamp, Multiply or Add into the limits of the FakeQuantize after it")
RULE(fuse_dequantize, "FakeQuantize", "Convert Multiply Add Subtract", "moves a dequantisation into the limits of the FakeQuantize before it")

STEP(convert_precision, "retypes the graph for --convert-precision")
STEP(compress_weights, "stores weights in the type of --precision")
// clang-format on
