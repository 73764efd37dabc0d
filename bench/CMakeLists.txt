foreach(name small_gemm host_cost)
  add_executable(${name} ${name}.c small_calls.c)
  target_link_libraries(${name} PRIVATE gpu_common CUDA::cublas CUDA::cublasLt)
endforeach()

add_executable(serving serving.c)
target_link_libraries(serving PRIVATE gpu_common CUDA::cublas pthread)

add_executable(own_cost own_cost.c)
target_link_libraries(own_cost PRIVATE gs_settings cuda_headers mock_cublas13 mock_cuda pthread)

foreach(name check_cost check_sensitivity check_sweep)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE rig_gpu)
endforeach()

add_executable(many_calls many_calls.c)
target_link_libraries(many_calls PRIVATE gs_settings cuda_headers mock_cublas13 mock_cuda)

add_executable(power_iteration power_iteration.c)
target_link_libraries(power_iteration PRIVATE gs_settings CUDA::cublas CUDA::cudart_static)
