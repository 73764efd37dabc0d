file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(gs_verify STATIC ${sources})
gs_embed_kernels(gs_verify verifier/kernels.cu gs_kernel_image)
target_link_libraries(gs_verify PUBLIC gs_core cuda_headers pthread PRIVATE uthash)
