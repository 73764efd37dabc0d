file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
# Each call passes through these too, so they are optimized with the rest.
list(APPEND sources
  ../core/cublas/api.c ../core/call/classic.c ../core/call/operands.c ../core/call/problem.c)
add_library(gs_shim SHARED ${sources} loader/thunks.S)
gs_embed_kernels(gs_shim timing/delay.cu gs_delay_image)
target_link_libraries(gs_shim PRIVATE
  gs_verify gs_core uthash cupti_headers nvtx_headers pthread ${CMAKE_DL_LIBS})
target_compile_options(gs_shim PRIVATE -ftls-model=initial-exec)
if(CMAKE_C_COMPILER_ID STREQUAL GNU) # a call passes through some twenty files
  target_compile_options(gs_shim PRIVATE -flto=auto)
  target_link_options(gs_shim PRIVATE -flto=auto)
endif()
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set_source_files_properties(base/hash_avx2.c PROPERTIES COMPILE_OPTIONS -mavx2)
  # GCC would copy and clear a call's description with `rep`, which is slow to start; tuned
  # for this processor, it calls the C library.
  target_compile_options(gs_shim PRIVATE $<$<C_COMPILER_ID:GNU>:-mtune=znver2>)
endif()
# -z now: a lazy binding would take the loader's lock while we hold ours.
target_link_options(gs_shim PRIVATE -static-libgcc
  LINKER:--exclude-libs=ALL,-z,now,-z,nodelete,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/loader/exports.map)
set_target_properties(gs_shim PROPERTIES
  OUTPUT_NAME gemmscope
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/loader/exports.map)
# Sanitizers and allocators call dlsym while they start, before their own checks can run.
set_source_files_properties(loader/linker.c PROPERTIES COMPILE_OPTIONS
  "-fno-sanitize=all;-fno-builtin;-fno-lto")
