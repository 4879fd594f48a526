option(OVTRIM_ONEDNN "Build the kernels that call oneDNN, if it is installed" ON)

# Lowering and the shape rule call nothing of oneDNN.
ovtrim_add_parts(lowering FOR_SIZE)
target_sources(ovtrim_parts PRIVATE shape_rule.cpp)

# Not find_package(dnnl): Debian's fails without OpenCL's headers, which the CPU engine does not need.
if(OVTRIM_ONEDNN AND NOT OVTRIM_KIT_ONLY)
  find_path(OVTRIM_DNNL_INCLUDE_DIR oneapi/dnnl/dnnl.hpp)
  find_library(OVTRIM_DNNL_LIBRARY dnnl)
  if(OVTRIM_DNNL_INCLUDE_DIR AND OVTRIM_DNNL_LIBRARY)
    # With other threads than OpenMP's, --threads could not be honoured.
    file(STRINGS ${OVTRIM_DNNL_INCLUDE_DIR}/oneapi/dnnl/dnnl_config.h is_usable
         REGEX "define DNNL_CPU_THREADING_RUNTIME DNNL_RUNTIME_OMP")
  endif()
endif()
if(NOT is_usable)
  message(STATUS "Building without oneDNN; `--kernels onednn` needs version 2.6 or 3.x, built for OpenMP")
  target_sources(ovtrim_parts PRIVATE absent.cpp)
  return()
endif()
target_sources(ovtrim_tables PRIVATE kernel_table.cpp)

file(GLOB sources CONFIGURE_DEPENDS primitives/*.cpp)
add_library(ovtrim_onednn STATIC ${sources})
target_compile_options(ovtrim_onednn PRIVATE $<$<CONFIG:Release>:-Os>)
target_include_directories(ovtrim_onednn SYSTEM PRIVATE ${OVTRIM_DNNL_INCLUDE_DIR})
target_link_libraries(ovtrim_onednn PUBLIC ovtrim_parts ${OVTRIM_DNNL_LIBRARY} ${CMAKE_DL_LIBS})

# A trimmed runtime links the archive, and so comes to depend on oneDNN only if its table names a kernel.
if(SELECTIVE_BUILD STREQUAL "ON")
  target_link_libraries(ovtrim_tables PUBLIC ovtrim_onednn)
  return()
endif()
set_target_properties(ovtrim_onednn PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/ovtrim)

add_library(ovtrim_onednn_module MODULE module.cpp)
set_target_properties(ovtrim_onednn_module PROPERTIES OUTPUT_NAME ovtrim_onednn INSTALL_RPATH_USE_LINK_PATH ON)
target_link_libraries(ovtrim_onednn_module PRIVATE ovtrim_onednn)
target_link_options(ovtrim_onednn_module PRIVATE LINKER:--no-undefined LINKER:--exclude-libs,ALL)

add_library(ovtrim_onednn_loader STATIC loader.cpp)
target_link_libraries(ovtrim_onednn_loader PUBLIC ovtrim_parts ${CMAKE_DL_LIBS})
target_link_libraries(ovtrim_tables PUBLIC ovtrim_onednn_loader)
