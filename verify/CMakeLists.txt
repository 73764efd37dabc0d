file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(gs_verify STATIC ${sources})
target_link_libraries(gs_verify PUBLIC gs_core cuda_headers)
