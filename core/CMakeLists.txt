file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(gs_core STATIC ${sources})
target_link_libraries(gs_core PUBLIC gs_settings jansson xxhash m)
