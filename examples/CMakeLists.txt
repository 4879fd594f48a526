# cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=<the folder that `ovtrim trim` wrote>
cmake_minimum_required(VERSION 4.4)
project(ovtrim_examples LANGUAGES C CXX)
set(CMAKE_C_STANDARD 23)
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

find_package(ovtrim REQUIRED)
find_package(Threads REQUIRED)

add_executable(classify c/classify.c)
target_link_libraries(classify PRIVATE ovtrim::ovtrim)

add_executable(classify_cpp cpp/classify.cpp)
target_link_libraries(classify_cpp PRIVATE ovtrim::ovtrim Threads::Threads)

# It loads no library at all: see c/Dockerfile.
if(TARGET ovtrim::static)
  add_executable(classify_static c/classify.c)
  target_link_libraries(classify_static PRIVATE ovtrim::static)
  target_link_options(classify_static PRIVATE -static -s LINKER:--gc-sections)
endif()
