# gs_example(NAME) builds NAME.c as examples/NAME, against the toolkit's cuBLAS.
function(gs_example name)
  add_executable(example_${name} ${name}.c)
  set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(example_${name}
    PRIVATE gs_settings CUDA::cublas CUDA::cublasLt CUDA::cudart_static)
endfunction()

gs_example(int32_through_float)
gs_example(tour)
gs_example(fp4_bias)
gs_example(int8_compute_type)
gs_example(row_order)
gs_example(odd_vocabulary)
gs_example(runtime_lookup)
# It opens cuBLASLt itself.
target_link_options(example_runtime_lookup PRIVATE LINKER:--as-needed)
