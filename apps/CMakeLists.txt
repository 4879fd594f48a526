ovtrim_add_parts(library runner FOR_SIZE)
set_property(SOURCE library/version.cpp TARGET_DIRECTORY ovtrim_parts
             PROPERTY COMPILE_DEFINITIONS OVTRIM_VERSION="${PROJECT_VERSION}")

# libovtrim.so. Naming one function of the C API takes all of it from the archive.
add_library(ovtrim_library SHARED)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/library/exports.map)
set_target_properties(ovtrim_library PROPERTIES OUTPUT_NAME ovtrim LINK_DEPENDS ${exports})
target_include_directories(ovtrim_library INTERFACE library/include)
target_link_libraries(ovtrim_library PRIVATE ovtrim_tables)
target_link_options(ovtrim_library PRIVATE LINKER:--undefined=ovtrim_version LINKER:--version-script=${exports})
# Clang leaves a sanitiser's runtime to the program.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  target_link_options(ovtrim_library PRIVATE LINKER:--no-undefined)
endif()

add_library(ovtrim_runner_main OBJECT runner/main.cpp)
target_compile_options(ovtrim_runner_main PRIVATE $<$<CONFIG:Release>:-Os>)
add_executable(ovtrim-run)
target_link_libraries(ovtrim-run PRIVATE ovtrim_runner_main ovtrim_tables)

if(NOT SELECTIVE_BUILD STREQUAL "ON" AND NOT OVTRIM_KIT_ONLY)
  add_subdirectory(ovtrim)
endif()
