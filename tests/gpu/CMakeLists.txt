# gpu_cases(NAME FILE PATTERN) runs the cases of test_FILE.py whose names hold PATTERN. Starting a
# framework takes seconds, so each gets a test of its own, and the slowest tests come first.
function(gpu_cases name file pattern)
  gs_test(${name} TIMEOUT 400 ${ARGN}
    COMMAND env python3 -m support ${CMAKE_CURRENT_SOURCE_DIR}/test_${file}.py -k ${pattern})
endfunction()

foreach(folder programs layers shim verify fix analyzer package)
  add_subdirectory(${folder})
endforeach()
