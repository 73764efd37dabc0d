add_library(refusals_generator STATIC generator.c)
target_link_libraries(refusals_generator PUBLIC gs_analyzer)

foreach(program survey write_trace)
  add_executable(refusals_${program} ${program}.c)
  set_target_properties(refusals_${program} PROPERTIES OUTPUT_NAME ${program})
  target_link_libraries(refusals_${program} PRIVATE refusals_generator)
endforeach()
target_compile_definitions(refusals_survey PRIVATE
  CUBLAS_PATH="${CUDAToolkit_LIBRARY_DIR}/libcublas.so")

gs_python_test(test_repro.py)
gs_python_test(test_repro_on_gpu.py GPU)

add_executable(fails_real fails.c)
target_link_libraries(fails_real PRIVATE gs_settings CUDA::cublas CUDA::cublasLt)
target_compile_definitions(fails_real PRIVATE HAS_LOGGER)
add_executable(fails_stand_in fails.c)
target_link_libraries(fails_stand_in PRIVATE gs_settings cuda_headers standin_cublas13)
gs_python_test(test_circumstances.py)
gs_python_test(test_causes.py)

gs_cmocka_test(test_rules.c LIBRARIES refusals_generator)
gs_cmocka_test(test_defects.c LIBRARIES gs_analyzer)
gs_cmocka_test(test_search.c LIBRARIES gs_analyzer)
target_compile_definitions(refusals_test_rules PRIVATE
  OUTCOMES_PATH="${CMAKE_CURRENT_SOURCE_DIR}/outcomes.txt")
target_compile_definitions(refusals_test_defects PRIVATE
  PAGE_PATH="${PROJECT_SOURCE_DIR}/docs/defects.md")
