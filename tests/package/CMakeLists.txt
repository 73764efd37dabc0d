gs_python_test(command_line)
gs_python_test(format_1)
list(JOIN GEMMSCOPE_ARCHITECTURES : architectures)
gs_python_test(kernels ENVIRONMENT
  GEMMSCOPE_TEST_NVCC=${GEMMSCOPE_NVCC} GEMMSCOPE_TEST_ARCHITECTURES=${architectures})
# A sanitizer's library would have to be installed too.
if(NOT GEMMSCOPE_SANITIZE)
  gs_python_test(install ENVIRONMENT GEMMSCOPE_TEST_LOADER=${GEMMSCOPE_LOADER})
  gs_python_test(getting_started)
endif()
