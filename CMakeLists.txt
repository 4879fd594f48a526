cmake_minimum_required(VERSION 3.21)
project(ovtrim VERSION 0.1.0 LANGUAGES C CXX)

set(SELECTIVE_BUILD COLLECT CACHE STRING "OFF, COLLECT or ON")
option(OVTRIM_TESTS "Build the unit tests" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# No contraction, so that results repeat; a section per symbol, so that the linker can drop what no table names.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off -fno-math-errno
                    -ffunction-sections -fdata-sections)
add_link_options(-Wl,--gc-sections)
include_directories(${PROJECT_SOURCE_DIR})

find_package(Threads REQUIRED)
find_package(pugixml REQUIRED)
find_package(hwy REQUIRED)

include(cmake/Parts.cmake)
add_subdirectory(libcc)
add_subdirectory(libcore)
add_subdirectory(libplugins)
add_subdirectory(apps)

if(OVTRIM_TESTS)
  enable_testing()
  add_subdirectory(test/unit)
endif()
