# What a runtime is built from. The tool and the tests find their own libraries.
find_package(Threads REQUIRED)

# Highway is used through its headers alone, and only a runtime that reads IR calls pugixml. So a cross build can do
# with the host's headers; each is linked into a folder of its own, to keep the host's other headers out of sight.
function(ovtrim_borrow_headers target package)
  find_path(${package}_HOST_INCLUDE_DIR ${ARGV2} PATHS /usr/include /usr/local/include NO_CMAKE_FIND_ROOT_PATH)
  if(NOT ${package}_HOST_INCLUDE_DIR)
    message(FATAL_ERROR "The header '${ARGV2}' is missing. On Debian and Ubuntu: apt-get install ${package}")
  endif()
  set(folder ${PROJECT_BINARY_DIR}/host_headers)
  file(MAKE_DIRECTORY ${folder})
  foreach(name IN LISTS ARGN)
    file(CREATE_LINK ${${package}_HOST_INCLUDE_DIR}/${name} ${folder}/${name} SYMBOLIC)
  endforeach()
  add_library(${target} INTERFACE IMPORTED)
  include_directories(SYSTEM ${folder})
endfunction()

if(CMAKE_CROSSCOMPILING)
  ovtrim_borrow_headers(hwy::hwy libhwy-dev hwy)
  find_package(pugixml QUIET)
else()
  find_package(hwy REQUIRED)
  find_package(pugixml REQUIRED)
endif()

# The archive, where the system has one: a runtime then needs no second library, and holds only what the reader calls.
find_library(OVTRIM_PUGIXML_ARCHIVE libpugixml.a)
find_library(OVTRIM_PUGIXML_LIBRARY pugixml)
if(OVTRIM_PUGIXML_ARCHIVE)
  set(ovtrim_pugixml ${OVTRIM_PUGIXML_ARCHIVE})
elseif(OVTRIM_PUGIXML_LIBRARY)
  set(ovtrim_pugixml ${OVTRIM_PUGIXML_LIBRARY})
endif()
if(NOT pugixml_FOUND)
  ovtrim_borrow_headers(pugixml::pugixml libpugixml-dev pugixml.hpp pugiconfig.hpp)
endif()
