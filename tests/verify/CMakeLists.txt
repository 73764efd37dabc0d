# A rig makes products and checks them: here on the mocks, in ../gpu/verify on a GPU.
add_library(rig OBJECT rig.c rig_data.c rig_encode.c patterns.c)
target_link_libraries(rig PUBLIC gs_verify ${CMAKE_DL_LIBS})
add_library(rig_host STATIC rig_host.c simulation.c)
target_link_libraries(rig_host PUBLIC rig)
target_compile_definitions(rig_host PRIVATE RIG_DRIVER="$<TARGET_FILE:mock_computing_cuda>"
  RIG_CUBLAS="$<TARGET_FILE:mock_cublas13>")
add_dependencies(rig_host mock_computing_cuda mock_cublas13)

gs_folder_tests(rig_host)
foreach(program cases every_kernel healthy)
  gs_test_program(${program} rig_host)
endforeach()
gs_test(every_kernel COMMAND verify_every_kernel)
gs_test(healthy COMMAND verify_healthy 1000)
gs_test(healthy_patterns COMMAND verify_healthy patterns 300)

add_library(rig_computing STATIC rig_library.c)
target_link_libraries(rig_computing PUBLIC rig)
target_compile_definitions(rig_computing PRIVATE RIG_IS_REAL=false
  RIG_DRIVER="$<TARGET_FILE:mock_computing_cuda>" RIG_CUBLAS="$<TARGET_FILE:mock_computing_cublas13>")
add_dependencies(rig_computing mock_computing_cublas12 mock_computing_cublas13)
gs_test_program(diverging rig_computing rig)
add_subdirectory(fix)
