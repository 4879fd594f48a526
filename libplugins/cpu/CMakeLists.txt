ovtrim_add_parts(drivers)
ovtrim_add_parts(lowering FOR_SIZE)
# These only share out work; the other drivers have loops over pixels of their own.
set(planners attention chain geometry interleave layer layer_product layer_special matmul normalize recurrent stack)
list(TRANSFORM planners REPLACE ".+" "drivers/\\0.cpp")
ovtrim_build_for_size(${planners})
set_property(SOURCE lowering/weights.cpp lowering/weight_packing.cpp TARGET_DIRECTORY ovtrim_parts PROPERTY COMPILE_OPTIONS "")
target_sources(ovtrim_parts PRIVATE compiler.cpp)
target_sources(ovtrim_tables PRIVATE kernel_table.cpp)

# The inner loops are compiled once for each instruction set, as Highway's only target. Its assertions would need its library.
set(targets scalar:SCALAR)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  list(APPEND targets sse4:SSE4 avx2:AVX2 avx512:AVX3)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  list(APPEND targets neon:NEON)
endif()

file(GLOB loops CONFIGURE_DEPENDS simd/*.cpp)
foreach(target IN LISTS targets)
  string(REPLACE ":" ";" target ${target})
  list(POP_FRONT target isa highway_target)
  add_library(ovtrim_cpu_${isa} OBJECT ${loops})
  target_compile_definitions(ovtrim_cpu_${isa} PRIVATE OVTRIM_ISA=${isa} HWY_COMPILE_ONLY_STATIC
                             HWY_BASELINE_TARGETS=HWY_${highway_target} HWY_DISABLE_PCLMUL_AES HWY_IS_DEBUG_BUILD=0)
  # GCC 12 takes the undefined vectors inside its own intrinsics for uninitialised ones.
  target_compile_options(ovtrim_cpu_${isa} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-uninitialized -Wno-maybe-uninitialized>)
  target_sources(ovtrim_parts PRIVATE $<TARGET_OBJECTS:ovtrim_cpu_${isa}>)
endforeach()
# With its default regions, GCC 16 spills a vector of weights in the inner loop of the largest tiles.
if(TARGET ovtrim_cpu_avx512)
  target_compile_options(ovtrim_cpu_avx512 PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fira-region=all>)
endif()
