find_package(GTest REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(ovtrim_unit_tests ${sources})
# Unoptimised, because GoogleTest's macros are slow to optimise and the code under test is not in these files.
target_compile_options(ovtrim_unit_tests PRIVATE -O0)
target_link_libraries(ovtrim_unit_tests PRIVATE ovtrim_tables ovtrim_usage GTest::gmock_main)
add_test(NAME unit COMMAND ovtrim_unit_tests)
