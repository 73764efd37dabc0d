add_executable(small_gemm small_gemm.c)
target_link_libraries(small_gemm PRIVATE gpu_common CUDA::cublas CUDA::cublasLt)
