# Whatever a runtime may hold is either a table or a part. Parts are built once; only tables depend on the usage.
add_library(ovtrim_parts STATIC)
target_link_libraries(ovtrim_parts PUBLIC Threads::Threads ${ovtrim_pugixml})
# Exceptions keep the type information that they need.
if(NOT OVTRIM_FUZZERS)
  target_compile_options(ovtrim_parts PRIVATE -fno-rtti)
endif()

add_library(ovtrim_tables OBJECT)
target_link_libraries(ovtrim_tables PUBLIC ovtrim_parts)

# A frame pointer saves more in unwind tables than it costs in code.
function(ovtrim_build_for_size)
  set_property(SOURCE ${ARGN} TARGET_DIRECTORY ovtrim_parts APPEND PROPERTY COMPILE_OPTIONS
               "$<$<CONFIG:Release>:-Oz;-fno-omit-frame-pointer>")
endfunction()

# Adds the sources below each folder. FOR_SIZE suits code that ships in every runtime and takes no part in arithmetic.
function(ovtrim_add_parts)
  cmake_parse_arguments(PARSE_ARGV 0 arg FOR_SIZE "" "")
  list(TRANSFORM arg_UNPARSED_ARGUMENTS APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE parts CONFIGURE_DEPENDS ${patterns})
  list(FILTER parts EXCLUDE REGEX "/main\\.cpp$|/libcc/usage/")
  set(tables ${parts})
  list(FILTER parts EXCLUDE REGEX "_table\\.cpp$")
  list(FILTER tables INCLUDE REGEX "_table\\.cpp$")
  target_sources(ovtrim_parts PRIVATE ${parts})
  target_sources(ovtrim_tables PRIVATE ${tables})
  if(arg_FOR_SIZE)
    ovtrim_build_for_size(${parts})
  endif()
endfunction()
