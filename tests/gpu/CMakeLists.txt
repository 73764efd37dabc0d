add_subdirectory(programs)

# gpu_cases(NAME FILE PATTERN) runs the cases of test_FILE.py whose names hold PATTERN. Starting a
# framework takes seconds, so each gets a test of its own, and the slowest tests come first.
function(gpu_cases name file pattern)
  gs_test(${name} GPU TIMEOUT 400
    COMMAND env python3 -m support ${CMAKE_CURRENT_SOURCE_DIR}/test_${file}.py -k ${pattern})
endfunction()

foreach(workload torch_compiled gpt2 llama_eager llama_graph jax torch_eager torch_graph cupy)
  gpu_cases(${workload} workloads ${workload})
endforeach()
gs_python_test(test_threads.py GPU)
gs_python_test(test_crowded.py GPU)
# They judge the spread of kernel times, have kernels that wait, and fill the GPU's memory.
set_tests_properties(gpu/threads gpu/crowded PROPERTIES RUN_SERIAL TRUE)
gs_python_test(test_graphs.py GPU)
gs_python_test(test_checked_graphs.py GPU)
gs_python_test(test_sequences.py GPU)
gs_python_test(test_checked_memory.py GPU)
set_tests_properties(gpu/checked_memory PROPERTIES RUN_SERIAL TRUE)
gpu_cases(waiting_before waiting test_before)
gpu_cases(waiting_between waiting test_between)
foreach(cases faults one two legal verify without)
  gpu_cases(arguments_${cases} arguments test_${cases})
endforeach()
gpu_cases(arguments_frameworks arguments Frameworks)
gs_python_test(test_clocks.py GPU)
gpu_cases(torch_profiler_early profilers started_before)
gpu_cases(torch_profiler_late profilers started_after)
gpu_cases(torch_profiler_all profilers takes_cupti)
gpu_cases(nsight_compute profilers NsightCompute)
gpu_cases(nsight_systems profilers NsightSystems)
gs_python_test(test_launchers.py GPU)
gs_python_test(test_entry_points.py GPU)
gs_python_test(test_int32.py GPU)
gs_python_test(test_log_input.py GPU)
gpu_cases(late_lookup workloads late_lookup)

gs_python_test(test_accuracy.py GPU)
set_tests_properties(gpu/accuracy PROPERTIES RUN_SERIAL TRUE)

gs_python_test(test_speed.py GPU)
set_tests_properties(gpu/speed PROPERTIES RUN_SERIAL TRUE)

gpu_cases(refusals refusals Refusals)
gpu_cases(full_gpu refusals FullGpu)
set_tests_properties(gpu/full_gpu PROPERTIES RUN_SERIAL TRUE)
