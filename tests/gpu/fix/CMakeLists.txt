# The programs of tests/verify/fix again, on the real driver and cuBLAS.
foreach(program changed_calls every_change)
  add_executable(gpu_${program} ../../verify/fix/${program}.c)
  set_target_properties(gpu_${program} PROPERTIES OUTPUT_NAME ${program})
  target_link_libraries(gpu_${program} PRIVATE guarded rig_gpu rig pthread)
endforeach()
gs_test(every_change COMMAND gpu_every_change 2000)
foreach(tool memcheck racecheck initcheck synccheck)
  gs_test(${tool} TIMEOUT 300 COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/../verify/sanitize.sh ${tool}
    $<TARGET_FILE:gpu_every_change> 150)
endforeach()
# The two long cases have a limit each.
set(cures env python3 -m support ${CMAKE_CURRENT_SOURCE_DIR}/test_cures.py)
gs_test(cures TIMEOUT 580 COMMAND ${cures} Cases)
gs_test(sweep TIMEOUT 580 COMMAND ${cures} Sweep)
gs_test(random_calls TIMEOUT 580 COMMAND ${cures} Random)
gs_python_test(programs)
