cmake_minimum_required(VERSION 4.4)
project(ovtrim VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Turns an OpenVINO IR model into a small, fast runtime that holds only what the model needs")

# A board's toolchain is not ours to choose, so what goes into a runtime keeps to the part of C++23 that GCC 12 has.
set(oldest_GNU 16)
set(oldest_Clang 22)
if(CMAKE_CROSSCOMPILING)
  set(oldest_GNU 12)
endif()
if(CMAKE_CXX_COMPILER_VERSION VERSION_LESS "${oldest_${CMAKE_CXX_COMPILER_ID}}")
  message(FATAL_ERROR "${CMAKE_CXX_COMPILER} has version ${CMAKE_CXX_COMPILER_VERSION}, but ovtrim needs GCC "
                      "${oldest_GNU} or Clang ${oldest_Clang}. Name one with CXX, in a new build folder; "
                      "environment.yml gets GCC from conda-forge.")
endif()

set(SELECTIVE_BUILD COLLECT CACHE STRING "OFF, COLLECT or ON")
set_property(CACHE SELECTIVE_BUILD PROPERTY STRINGS OFF COLLECT ON)
set(SELECTIVE_BUILD_STAT "" CACHE STRING "With SELECTIVE_BUILD=ON: usage files, or patterns for them")
set(SELECTIVE_BUILD_HEADER "" CACHE STRING "With SELECTIVE_BUILD=ON: a header that `ovtrim gen-header` wrote")
option(OVTRIM_TESTS "Build the unit tests" OFF)
option(OVTRIM_FUZZERS "With OVTRIM_TESTS and Clang: link the targets of test/fuzz with libFuzzer" OFF)
option(OVTRIM_KIT_ONLY "Build only what `ovtrim trim` links runtimes from; it sets this for another target" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Release or Debug" FORCE)
endif()

set(CMAKE_C_STANDARD 23)
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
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
if(CMAKE_BUILD_TYPE STREQUAL "Release" AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # Unwind tables only for functions that an exception can pass, which halves them. GCC leaves the others out only when
  # it writes the tables itself, and the assembler packs those only in DWARF 2's form.
  add_compile_options(-fno-asynchronous-unwind-tables -fno-unwind-tables -fno-dwarf2-cfi-asm -gdwarf-2 -g0)
  # Each of these costs bytes, and gains no time outside the loops of kernels, which stay aligned.
  add_compile_options(-fno-reorder-blocks-and-partition -fno-plt -fno-align-functions -fno-align-jumps
                      -fno-sized-deallocation)
endif()
# objcopy cannot hide unique symbols in a trimmed archive, and they keep dlclose() from unloading a library.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)
add_link_options(-Wl,--gc-sections)
include_directories(${PROJECT_SOURCE_DIR})

include(cmake/Dependencies.cmake)
include(cmake/Parts.cmake)
add_subdirectory(libcc)
add_subdirectory(libcore)
add_subdirectory(libplugins)
add_subdirectory(apps)
include(cmake/Kit.cmake)
include(cmake/SelectiveBuild.cmake)

if(TARGET ovtrim)
  include(cmake/Install.cmake)
endif()

if(OVTRIM_TESTS)
  enable_testing()
  add_subdirectory(test/unit)
  add_subdirectory(test/fuzz)
endif()
