ovtrim_add_parts(base runtime lowering ir passes FOR_SIZE)
ovtrim_add_parts(ops graph)
set_property(SOURCE base/convert.cpp TARGET_DIRECTORY ovtrim_parts PROPERTY COMPILE_OPTIONS "")
# std::get_deleter, which tells a mapped bin from other memory, finds nothing without it.
set_property(SOURCE ir/weights.cpp TARGET_DIRECTORY ovtrim_parts APPEND PROPERTY COMPILE_OPTIONS -frtti)

# These ops only check shapes and describe views; their loops are in ops/strided.cpp.
set(describing_ops kernel operands strided_view
                   math/conversion math/einsum math/elementwise tensor/blocks tensor/concat_split tensor/generate
                   tensor/pad tensor/reorder tensor/repeat tensor/reshape tensor/shape_of tensor/slice tensor/slicing
                   tensor/transpose)
# These work out the geometry of windows and priors, once for a layer or a row.
list(APPEND describing_ops nn/sliding_window nn/window vision/interpolate_geometry vision/prior_box)
list(TRANSFORM describing_ops REPLACE ".+" "ops/\\0.cpp")
ovtrim_build_for_size(${describing_ops})
