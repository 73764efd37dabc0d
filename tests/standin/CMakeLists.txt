# Stand-ins for NVIDIA's libraries, with their sonames and symbol versions. Each is built as
# standin/<folder>/lib<name>.so.<major>.
function(gs_standin target folder name major)
  add_library(${target} SHARED ${ARGN})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SOVERSION ${major}
    LIBRARY_OUTPUT_DIRECTORY ${folder} C_VISIBILITY_PRESET default)
  target_compile_definitions(${target} PRIVATE STANDIN_MAJOR=${major})
  target_link_libraries(${target} PRIVATE gs_core cuda_headers ${CMAKE_DL_LIBS})
  target_link_options(${target} PRIVATE LINKER:-Bsymbolic,--exclude-libs,ALL)
endfunction()

foreach(major 12 13)
  gs_standin(standin_cublasLt${major} ${major} cublasLt ${major} lt.c lt_descriptors.c)
  gs_standin(standin_cublas${major} ${major} cublas ${major} handle.c classic.c)
  target_link_libraries(standin_cublas${major} PUBLIC standin_cublasLt${major})
  target_link_options(standin_cublasLt${major} PRIVATE LINKER:--default-symver)
  target_link_options(standin_cublas${major} PRIVATE LINKER:--default-symver)
endforeach()

gs_standin(standin_cuda driver cuda 1
  driver.c driver_captures.c driver_graphs.c driver_kernels.c driver_memory.c)
gs_standin(standin_cupti 13 cupti 13 cupti.c)
target_link_libraries(standin_cupti PRIVATE standin_cuda cupti_headers pthread)
