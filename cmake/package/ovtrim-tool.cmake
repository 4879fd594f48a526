if(NOT TARGET ovtrim::tool)
  add_executable(ovtrim::tool IMPORTED GLOBAL)
  set_target_properties(ovtrim::tool PROPERTIES IMPORTED_LOCATION "${_ovtrim_prefix}/bin/ovtrim")
endif()

# ovtrim_add_runtime(<target> MODELS <model.xml>... [STATIC] [KEEP_IR] [ISA <set>...] [OPTIONS <option of trim>...])
#
# Runs `ovtrim trim` in the build, and again whenever a model changes. Link to <target> for the runtime and its headers:
# the shared library, or with STATIC the archive. <target>_DIR is set to trim's folder, which holds models/NAME.ovt.
# A cross build passes its toolchain file on.
function(ovtrim_add_runtime target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "STATIC;KEEP_IR" "" "MODELS;ISA;OPTIONS")
  if(NOT arg_MODELS OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "Usage: ovtrim_add_runtime(target MODELS model.xml... [STATIC] [KEEP_IR] [ISA set...] [OPTIONS option...])")
  endif()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}-trimmed")
  set(options ${arg_OPTIONS})
  set(inputs "")
  foreach(model IN LISTS arg_MODELS)
    get_filename_component(model "${model}" ABSOLUTE)
    string(REGEX REPLACE "\\.xml$" ".bin" weights "${model}")
    list(APPEND options --model "${model}")
    list(APPEND inputs "${model}")
    if(EXISTS "${weights}")
      list(APPEND inputs "${weights}")
    endif()
  endforeach()
  if(arg_ISA)
    list(JOIN arg_ISA "," sets)
    list(APPEND options --isa ${sets})
  endif()
  if(arg_KEEP_IR)
    list(APPEND options --keep-ir)
  endif()
  if(CMAKE_CROSSCOMPILING AND CMAKE_TOOLCHAIN_FILE)
    list(APPEND options --toolchain "${CMAKE_TOOLCHAIN_FILE}")
  endif()

  add_custom_command(OUTPUT "${folder}/lib/libovtrim.so" "${folder}/lib/libovtrim.a"
                     COMMAND ovtrim::tool trim ${options} --output "${folder}"
                     DEPENDS ${inputs} "$<TARGET_FILE:ovtrim::tool>" WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
                     COMMENT "Trimming the runtime ${target}" VERBATIM)
  add_custom_target(${target}_trim ALL DEPENDS "${folder}/lib/libovtrim.so")

  file(MAKE_DIRECTORY "${folder}/include")
  if(arg_STATIC)
    add_library(${target} STATIC IMPORTED GLOBAL)
    set_target_properties(${target} PROPERTIES IMPORTED_LOCATION "${folder}/lib/libovtrim.a"
                          INTERFACE_LINK_LIBRARIES "-lstdc++;-lm;-pthread")
  else()
    add_library(${target} SHARED IMPORTED GLOBAL)
    set_target_properties(${target} PROPERTIES IMPORTED_LOCATION "${folder}/lib/libovtrim.so" IMPORTED_SONAME libovtrim.so)
  endif()
  set_target_properties(${target} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${folder}/include")
  add_dependencies(${target} ${target}_trim)
  set(${target}_DIR "${folder}" PARENT_SCOPE)
endfunction()
