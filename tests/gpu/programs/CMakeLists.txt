set(kernels ${CMAKE_CURRENT_BINARY_DIR}/kernels.ptx)
add_custom_command(OUTPUT ${kernels} DEPENDS kernels.cu
  COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -ptx -o ${kernels} ${CMAKE_CURRENT_SOURCE_DIR}/kernels.cu)

add_library(gpu_common STATIC common.c ${kernels})
target_compile_definitions(gpu_common PRIVATE KERNELS_PATH="${kernels}")
target_link_libraries(gpu_common
  PUBLIC gs_settings cuda_headers CUDA::cudart_static CUDA::cuda_driver PRIVATE xxhash)

function(gpu_program name)
  add_executable(gpu_${name} ${name}.c)
  set_target_properties(gpu_${name} PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(gpu_${name} PRIVATE gpu_common ${ARGN})
endfunction()

gpu_program(arguments CUDA::cublas CUDA::cublasLt pthread)
target_sources(gpu_arguments PRIVATE arguments_legal.c gemm.c)
gpu_program(busy_threads CUDA::cublas pthread)
gpu_program(crowded CUDA::cublas)
gpu_program(entry_points CUDA::cublas gs_core)
gpu_program(failures CUDA::cublas CUDA::cublasLt)
gpu_program(graphs CUDA::cublas)
gpu_program(late_lookup)
gpu_program(legacy CUDA::cublas)
gpu_program(long_int8_sums)
gpu_program(plain CUDA::cublas nvtx_headers)
gpu_program(slow CUDA::cublas CUDA::cublasLt)
gpu_program(waiting CUDA::cublas CUDA::cublasLt)
target_compile_definitions(gpu_late_lookup PRIVATE
  LT_NAME="libcublasLt.so.${CUDAToolkit_VERSION_MAJOR}")
set_target_properties(gpu_late_lookup PROPERTIES BUILD_RPATH ${CUDAToolkit_LIBRARY_DIR})
