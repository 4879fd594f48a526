# The kit is what `ovtrim trim` makes runtimes from. It lies the same in the build tree and in an installation:
#
#   lib/ovtrim/           the archives of parts, and kit.txt, which says how to compile tables and link them
#   share/ovtrim/source/  the tables and their headers, and the other sources for cross builds

# How every trimmed binary is linked. Separate code pages, RELRO and the wish to start data on a common page would each
# pad the file, by up to a page.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  set(page_bytes 65536)
else()
  set(page_bytes 4096)
endif()
set(ovtrim_small_link_options
    -Wl,--gc-sections,--as-needed,-O2,--hash-style=gnu,--build-id=none,-z,noseparate-code,-z,norelro
    -Wl,-z,max-page-size=${page_bytes},-z,common-page-size=64)
set(ovtrim_source_entries CMakeLists.txt CMakePresets.json apps cmake libcc libcore libplugins)

if(SELECTIVE_BUILD STREQUAL "ON")
  return()
endif()

set(ovtrim_kit_folder ${PROJECT_BINARY_DIR}/lib/ovtrim)
add_library(ovtrim_runner STATIC $<TARGET_OBJECTS:ovtrim_runner_main>)
set_target_properties(ovtrim_parts ovtrim_runner PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${ovtrim_kit_folder})
add_custom_target(ovtrim_kit)
add_dependencies(ovtrim_kit ovtrim_parts ovtrim_runner)
if(TARGET ovtrim_onednn_module)
  add_dependencies(ovtrim_kit ovtrim_onednn_module)
endif()
if(TARGET ovtrim)
  add_dependencies(ovtrim ovtrim_kit ovtrim_library ovtrim-run)
endif()

file(MAKE_DIRECTORY ${ovtrim_kit_folder} ${PROJECT_BINARY_DIR}/share/ovtrim/source)
foreach(entry IN LISTS ovtrim_source_entries)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${entry} ${PROJECT_BINARY_DIR}/share/ovtrim/source/${entry} SYMBOLIC)
endforeach()

function(ovtrim_write_kit)
  set(text "")
  macro(add_lines key)
    foreach(value ${ARGN})
      string(APPEND text "${key}=${value}\n")
    endforeach()
  endmacro()

  separate_arguments(flags UNIX_COMMAND "${CMAKE_CXX_COMPILER_ARG1} ${CMAKE_CXX_FLAGS}")
  if(CMAKE_SYSROOT)
    list(APPEND flags --sysroot=${CMAKE_SYSROOT})
  endif()
  if(CMAKE_CXX_COMPILER_TARGET AND CMAKE_CXX_COMPILE_OPTIONS_TARGET)
    list(APPEND flags ${CMAKE_CXX_COMPILE_OPTIONS_TARGET}${CMAKE_CXX_COMPILER_TARGET})
  endif()
  separate_arguments(link_flags UNIX_COMMAND "${CMAKE_EXE_LINKER_FLAGS}")
  get_target_property(tables ovtrim_tables SOURCES)
  string(REPLACE "${PROJECT_SOURCE_DIR}/" "" tables "${tables}")

  add_lines(architecture ${CMAKE_SYSTEM_PROCESSOR})
  add_lines(compiler ${CMAKE_CXX_COMPILER})
  add_lines(archiver ${CMAKE_AR})
  add_lines(objcopy ${CMAKE_OBJCOPY})
  add_lines(emulator ${CMAKE_CROSSCOMPILING_EMULATOR})
  add_lines(flag ${flags})
  add_lines(link_flag ${link_flags} ${ovtrim_small_link_options})
  add_lines(table ${tables})
  if(OVTRIM_PUGIXML_ARCHIVE)
    configure_file(${OVTRIM_PUGIXML_ARCHIVE} ${ovtrim_kit_folder}/libpugixml.a COPYONLY)
    add_lines(archive libpugixml.a)
  else()
    add_lines(library ${ovtrim_pugixml})
  endif()
  if(ovtrim_pugixml)
    add_lines(reads_ir yes)
  endif()
  # Only a runtime that holds one of oneDNN's kernels is linked with these.
  if(TARGET ovtrim_onednn)
    add_lines(onednn ${OVTRIM_DNNL_LIBRARY})
    cmake_path(GET OVTRIM_DNNL_LIBRARY PARENT_PATH folder)
    if(NOT folder MATCHES "^(/usr)?/lib")
      add_lines(onednn_flag -Xlinker -rpath=${folder})
    endif()
  endif()
  file(GENERATE OUTPUT ${ovtrim_kit_folder}/kit.txt CONTENT "${text}")
endfunction()
ovtrim_write_kit()

# The package files serve the full runtime and, copied, every trimmed one.
include(CMakePackageConfigHelpers)
set(package ${PROJECT_BINARY_DIR}/lib/cmake/ovtrim)
configure_file(cmake/package/ovtrim-config.cmake ${package}/ovtrim-config.cmake COPYONLY)
configure_file(cmake/package/ovtrim-tool.cmake ${package}/ovtrim-tool.cmake COPYONLY)
write_basic_package_version_file(${package}/ovtrim-config-version.cmake COMPATIBILITY SameMinorVersion)
configure_file(cmake/package/ovtrim.pc.in ${PROJECT_BINARY_DIR}/lib/pkgconfig/ovtrim.pc @ONLY)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/apps/library/include ${PROJECT_BINARY_DIR}/include SYMBOLIC)
