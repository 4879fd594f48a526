# SELECTIVE_BUILD changes how the tables are compiled, and nothing else.
if(SELECTIVE_BUILD STREQUAL "OFF")
  return()
elseif(SELECTIVE_BUILD STREQUAL "COLLECT")
  target_compile_definitions(ovtrim_tables PRIVATE OVTRIM_SELECTIVE_BUILD_COLLECT)
  return()
elseif(NOT SELECTIVE_BUILD STREQUAL "ON")
  message(FATAL_ERROR "SELECTIVE_BUILD is '${SELECTIVE_BUILD}', but must be OFF, COLLECT or ON")
endif()

if((SELECTIVE_BUILD_STAT AND SELECTIVE_BUILD_HEADER) OR NOT (SELECTIVE_BUILD_STAT OR SELECTIVE_BUILD_HEADER))
  message(FATAL_ERROR "A trimmed build takes one of -DSELECTIVE_BUILD_HEADER=FILE and -DSELECTIVE_BUILD_STAT='stats/*.csv'")
endif()

set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
if(SELECTIVE_BUILD_HEADER)
  cmake_path(ABSOLUTE_PATH SELECTIVE_BUILD_HEADER BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE header)
  if(NOT EXISTS ${header})
    message(FATAL_ERROR "SELECTIVE_BUILD_HEADER: '${header}' does not exist; `ovtrim gen-header` writes one")
  endif()
else()
  if(CMAKE_CROSSCOMPILING)
    find_program(OVTRIM_HOST_COMPILER NAMES c++ g++ clang++ NO_CMAKE_FIND_ROOT_PATH REQUIRED)
    set(generator ${generated}/gen-header)
    get_target_property(sources ovtrim_usage SOURCES)
    list(APPEND sources ${PROJECT_SOURCE_DIR}/libcc/usage/main.cpp)
    add_custom_command(OUTPUT ${generator} DEPENDS ${sources} VERBATIM
                       COMMAND ${OVTRIM_HOST_COMPILER} -std=c++23 -I${PROJECT_SOURCE_DIR} ${sources} -o ${generator})
  else()
    set(generator ovtrim_gen_header)
    add_executable(${generator} libcc/usage/main.cpp)
    set_target_properties(${generator} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${generated})
    target_link_libraries(${generator} PRIVATE ovtrim_usage)
  endif()
  set(header ${generated}/latest.h)
  set(generate COMMAND ${generator} ${header} ${SELECTIVE_BUILD_STAT})
endif()

# It runs in every build, and so sees files that were added, removed or swapped for older ones. The tables are compiled
# again only if the header's text changes.
add_custom_target(ovtrim_header ${generate}
                  COMMAND ${CMAKE_COMMAND} -E copy_if_different ${header} ${generated}/ovtrim_selection.h
                  DEPENDS ${generator} BYPRODUCTS ${generated}/ovtrim_selection.h
                  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} COMMENT "Checking the usage" VERBATIM)
add_dependencies(ovtrim_tables ovtrim_header)
target_include_directories(ovtrim_tables PRIVATE ${generated})
target_compile_definitions(ovtrim_tables PRIVATE OVTRIM_SELECTIVE_BUILD_HEADER="ovtrim_selection.h")

foreach(binary ovtrim_library ovtrim-run)
  target_link_options(${binary} PRIVATE ${ovtrim_small_link_options} $<$<CONFIG:Release>:-s>)
endforeach()
