# A stand-in driver that runs the checking kernels on the host.
add_library(computing_cuda SHARED host_kernels.c ../standin/driver.c ../standin/driver_graphs.c)
set_target_properties(computing_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY driver C_VISIBILITY_PRESET default)
target_link_libraries(computing_cuda PRIVATE gs_core cuda_headers pthread ${CMAKE_DL_LIBS})
target_link_options(computing_cuda PRIVATE LINKER:-Bsymbolic,--exclude-libs,ALL)

add_library(rig OBJECT rig.c rig_data.c)
target_link_libraries(rig PUBLIC gs_verify)
add_library(rig_host STATIC rig_host.c simulation.c)
add_library(rig_gpu STATIC rig_gpu.c)
target_compile_definitions(rig_host PRIVATE RIG_DRIVER="$<TARGET_FILE:computing_cuda>"
  RIG_CUBLAS="$<TARGET_FILE:standin_cublas13>")
target_compile_definitions(rig_gpu PRIVATE RIG_CUBLAS="libcublas.so.${CUDAToolkit_VERSION_MAJOR}")
target_link_options(rig_gpu INTERFACE LINKER:-rpath,${CUDAToolkit_LIBRARY_DIR})
add_dependencies(rig_host computing_cuda standin_cublas13)

foreach(side host gpu)
  target_link_libraries(rig_${side} PUBLIC rig ${CMAKE_DL_LIBS})
  foreach(program healthy cases)
    add_executable(${program}_${side} ${program}.c)
    target_link_libraries(${program}_${side} PRIVATE rig_${side})
  endforeach()
  add_executable(faults_${side} test_faults.c)
  target_link_libraries(faults_${side} PRIVATE rig_${side} cmocka)
endforeach()
gs_test(faults COMMAND faults_host)
gs_test(faults_on_gpu GPU COMMAND faults_gpu)
gs_test(healthy COMMAND healthy_host 1000)
gs_test(healthy_on_gpu GPU COMMAND healthy_gpu 5000)
gs_python_test(test_shim.py)
foreach(pattern Cases Pytorch gpt2 llama_eager llama_graph torch_eager jax cupy test_graphs)
  gs_test(shim_on_gpu_${pattern} GPU TIMEOUT 400
    ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/tests:${PROJECT_SOURCE_DIR}/tests/gpu
    COMMAND env python3 -m support ${CMAKE_CURRENT_SOURCE_DIR}/test_shim_on_gpu.py -k ${pattern})
endforeach()
