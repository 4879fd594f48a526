find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(spdlog REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(ovtrim ${sources})
# Nothing here is hot, and this level compiles in half the time.
target_compile_options(ovtrim PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(ovtrim PRIVATE ovtrim_tables ovtrim_usage CLI11::CLI11 nlohmann_json::nlohmann_json spdlog::spdlog)
