ovtrim_add_parts(${CMAKE_CURRENT_SOURCE_DIR} FOR_SIZE)

# Usage files and the header. No runtime links this.
file(GLOB sources CONFIGURE_DEPENDS usage/*.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(ovtrim_usage STATIC EXCLUDE_FROM_ALL ${sources})
