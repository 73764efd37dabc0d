add_library(refusals_generator STATIC generator.c outcomes.c)
target_link_libraries(refusals_generator PUBLIC gs_analyzer)

gs_test_program(survey refusals_generator)
target_compile_definitions(refusals_survey PRIVATE
  CUBLAS_PATH="${CUDAToolkit_LIBRARY_DIR}/libcublas.so")

add_executable(fails_real fails.c)
target_link_libraries(fails_real PRIVATE gs_settings CUDA::cublas CUDA::cublasLt)
target_compile_definitions(fails_real PRIVATE HAS_LOGGER)
add_executable(fails_mock fails.c)
target_link_libraries(fails_mock PRIVATE gs_settings cuda_headers mock_cublas13)

gs_folder_tests(refusals_generator)
target_compile_definitions(refusals_test_rules PRIVATE
  OUTCOMES_PATH="${CMAKE_CURRENT_SOURCE_DIR}/outcomes.txt.gz")
target_compile_definitions(refusals_test_defects PRIVATE
  PAGE_PATH="${PROJECT_SOURCE_DIR}/docs/defects.md")
