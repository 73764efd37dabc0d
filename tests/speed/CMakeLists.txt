add_executable(speed_survey survey.c generator.c)
set_target_properties(speed_survey PROPERTIES OUTPUT_NAME survey)
target_link_libraries(speed_survey PRIVATE gs_analyzer)
target_compile_definitions(speed_survey PRIVATE
  CUBLAS_PATH="${CUDAToolkit_LIBRARY_DIR}/libcublas.so")

gs_cmocka_test(test_tune.c LIBRARIES gs_analyzer)
gs_python_test(test_findings.py)
gs_python_test(test_recorded.py)
