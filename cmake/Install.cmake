# ovtrim finds its kit relative to itself, so the folders are fixed and the whole prefix can be moved.
install(TARGETS ovtrim ovtrim-run ovtrim_library RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
if(TARGET ovtrim_onednn_module)
  install(TARGETS ovtrim_onednn_module LIBRARY DESTINATION lib)
endif()
install(DIRECTORY ${ovtrim_kit_folder} ${PROJECT_BINARY_DIR}/lib/cmake ${PROJECT_BINARY_DIR}/lib/pkgconfig DESTINATION lib)

# The headers with OpenVINO's names go aside, where they cannot hide those of a real OpenVINO in the same prefix.
install(DIRECTORY apps/library/include/ovtrim DESTINATION include)
install(DIRECTORY apps/library/include/ DESTINATION include/ovtrim/compat REGEX "/library/include/ovtrim$" EXCLUDE)

foreach(entry IN LISTS ovtrim_source_entries)
  if(IS_DIRECTORY ${PROJECT_SOURCE_DIR}/${entry})
    install(DIRECTORY ${entry} DESTINATION share/ovtrim/source)
  else()
    install(FILES ${entry} DESTINATION share/ovtrim/source)
  endif()
endforeach()
install(FILES README.md CHANGELOG.md DESTINATION share/doc/ovtrim)
install(DIRECTORY docs DESTINATION share/doc/ovtrim)

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_CONTACT "The ovtrim project")
set(CPACK_PACKAGE_DESCRIPTION "Optimises a model, learns which kernels it needs, links a runtime of those alone,
and checks that runtime against the full one.")
set(CPACK_PACKAGE_FILE_NAME ovtrim-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "g++, binutils")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, make, g++-aarch64-linux-gnu, libhwy-dev, libpugixml-dev, qemu-user")
include(CPack)
