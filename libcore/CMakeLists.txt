ovtrim_add_parts(base runtime lowering FOR_SIZE)
ovtrim_add_parts(ops graph ir passes)
set_property(SOURCE base/convert.cpp base/thread_pool.cpp TARGET_DIRECTORY ovtrim_parts PROPERTY COMPILE_OPTIONS "")
