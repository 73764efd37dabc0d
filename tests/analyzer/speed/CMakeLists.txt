gs_test_program(survey gs_analyzer)
target_sources(speed_survey PRIVATE generator.c)
target_compile_definitions(speed_survey PRIVATE
  CUBLAS_PATH="${CUDAToolkit_LIBRARY_DIR}/libcublas.so")

gs_folder_tests(gs_analyzer)
