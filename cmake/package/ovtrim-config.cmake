# find_package(ovtrim) gives
#   ovtrim::ovtrim         the shared library
#   ovtrim::static         the archive, in a folder that `ovtrim trim` wrote
#   ovtrim_add_runtime()   in an installation of the tool; see ovtrim-tool.cmake
get_filename_component(_ovtrim_prefix "${CMAKE_CURRENT_LIST_FILE}" REALPATH)
get_filename_component(_ovtrim_prefix "${_ovtrim_prefix}/../../../.." ABSOLUTE)

if(NOT TARGET ovtrim::ovtrim)
  add_library(ovtrim::ovtrim SHARED IMPORTED)
  set_target_properties(ovtrim::ovtrim PROPERTIES IMPORTED_LOCATION "${_ovtrim_prefix}/lib/libovtrim.so"
                        IMPORTED_SONAME libovtrim.so INTERFACE_INCLUDE_DIRECTORIES "${_ovtrim_prefix}/include")
  if(EXISTS "${_ovtrim_prefix}/include/ovtrim/compat")
    set_property(TARGET ovtrim::ovtrim APPEND PROPERTY INTERFACE_INCLUDE_DIRECTORIES "${_ovtrim_prefix}/include/ovtrim/compat")
  endif()

  if(EXISTS "${_ovtrim_prefix}/lib/libovtrim.a")
    add_library(ovtrim::static STATIC IMPORTED)
    set_target_properties(ovtrim::static PROPERTIES IMPORTED_LOCATION "${_ovtrim_prefix}/lib/libovtrim.a"
                          INTERFACE_INCLUDE_DIRECTORIES "${_ovtrim_prefix}/include"
                          INTERFACE_LINK_LIBRARIES "-lstdc++;-lm;-pthread")
  endif()
endif()

include("${CMAKE_CURRENT_LIST_DIR}/ovtrim-tool.cmake" OPTIONAL)
unset(_ovtrim_prefix)
