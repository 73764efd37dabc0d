add_executable(small_gemm small_gemm.c)
target_link_libraries(small_gemm PRIVATE gpu_common CUDA::cublas CUDA::cublasLt)

add_executable(host_cost host_cost.c)
target_link_libraries(host_cost PRIVATE gs_settings cuda_headers standin_cublas13 standin_cuda pthread)

foreach(name check_cost check_sensitivity check_sweep)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE rig_gpu)
endforeach()

add_executable(many_calls many_calls.c)
target_link_libraries(many_calls PRIVATE gs_settings cuda_headers standin_cublas13 standin_cuda)
