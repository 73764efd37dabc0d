# The folders mirror the source. A test is named <folder>/<name>, and exits 77 when it is skipped.
# Those that need a GPU are all under gpu/, and have the label `gpu`.

# GCC's sanitizer must come first in LD_PRELOAD, before the shim that it instruments.
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND GEMMSCOPE_SANITIZE MATCHES "(a)ddress|(t)hread")
  execute_process(
    COMMAND ${CMAKE_C_COMPILER} -print-file-name=lib${CMAKE_MATCH_1}${CMAKE_MATCH_2}san.so
    OUTPUT_VARIABLE sanitizer_runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
# The programs of a portable build's tests run on the loader and C library that it was built for.
if(GEMMSCOPE_LOADER)
  cmake_path(GET GEMMSCOPE_LOADER PARENT_PATH libc_folder)
  list(GET CMAKE_C_IMPLICIT_LINK_DIRECTORIES 0 libgcc_folder)
  # Named here, these are loaded before anything can look for this machine's copies.
  add_link_options(LINKER:--dynamic-linker=${GEMMSCOPE_LOADER},--enable-new-dtags
    LINKER:-rpath=${libc_folder}:${libgcc_folder},--no-as-needed,-lgcc_s,-lpthread,-ldl,-lm)
endif()
list(JOIN CMAKE_CROSSCOMPILING_EMULATOR : emulator)
# Tests that compile our sources need the headers that the build found, or unpacked.
set(include ${CUDAToolkit_INCLUDE_DIRS} ${cuda_headers_INCLUDE} ${cupti_headers_INCLUDE}
  ${nvtx_headers_INCLUDE} ${jansson_INCLUDE} ${xxhash_INCLUDE} ${uthash_INCLUDE})
list(REMOVE_DUPLICATES include)
list(JOIN include : test_include)
set(GS_TEST_ENVIRONMENT
  GEMMSCOPE_TEST_BUILD=${PROJECT_BINARY_DIR}
  GEMMSCOPE_TEST_CC=${CMAKE_C_COMPILER}
  GEMMSCOPE_TEST_TOOLKIT=${CUDAToolkit_LIBRARY_DIR}
  GEMMSCOPE_TEST_INCLUDE=${test_include}
  GEMMSCOPE_TEST_EMULATOR=${emulator}
  GEMMSCOPE_TEST_SANITIZE=${GEMMSCOPE_SANITIZE}
  GEMMSCOPE_TEST_SANITIZER_RUNTIME=${sanitizer_runtime}
  TSAN_OPTIONS=die_after_fork=0:atexit_sleep_ms=0 # a forked child starts a writer of its own
  # ASan guesses the bounds of dynamic TLS from its address, and a wrong guess kills its leak check.
  LSAN_OPTIONS=intercept_tls_get_addr=0
  PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}
  PYTHONDONTWRITEBYTECODE=1)

# gs_test(NAME [SERIAL] [TIMEOUT seconds] [ENVIRONMENT NAME=value...] COMMAND program arguments...)
# A serial test has the machine to itself. The functions below take the same options.
function(gs_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test SERIAL TIMEOUT "COMMAND;ENVIRONMENT")
  file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR}/tests ${CMAKE_CURRENT_SOURCE_DIR}/${name})
  if(NOT test_TIMEOUT)
    set(test_TIMEOUT 180)
  endif()
  add_test(NAME ${name} COMMAND ${test_COMMAND})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT ${test_TIMEOUT}
    RUN_SERIAL ${test_SERIAL} ENVIRONMENT "${GS_TEST_ENVIRONMENT};${test_ENVIRONMENT}")
  if(name MATCHES ^gpu/)
    set_tests_properties(${name} PROPERTIES LABELS gpu)
  endif()
endfunction()

# gs_python_test(NAME) runs the unittest cases of test_NAME.py, which can import `support`.
function(gs_python_test name)
  # Through env, so that PATH at test time chooses the Python.
  gs_test(${name} ${ARGN} COMMAND env python3 -m support ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py)
endfunction()

# gs_folder_tests(LIBRARIES...) makes a test of each test_NAME.py and test_NAME.c in this folder. The
# latter is the target <folder>_test_NAME, linked with cmocka and the libraries.
function(gs_folder_tests)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
  file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.py test_*.c)
  foreach(file IN LISTS files)
    string(REGEX REPLACE "^test_(.*)\\..*" "\\1" name ${file})
    if(file MATCHES py$)
      gs_python_test(${name})
    else()
      add_executable(${folder}_test_${name} ${file})
      target_link_libraries(${folder}_test_${name} PRIVATE ${ARGN} cmocka)
      gs_test(${name} COMMAND ${folder}_test_${name})
    endif()
  endforeach()
endfunction()

# gs_test_program(NAME LIBRARIES...) builds NAME from NAME.c, as the target <folder>_NAME.
function(gs_test_program name)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
  add_executable(${folder}_${name} ${name}.c)
  set_target_properties(${folder}_${name} PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(${folder}_${name} PRIVATE ${ARGN})
endfunction()

gs_python_test(layers)
foreach(folder support mocks core verify shim analyzer python package gpu)
  add_subdirectory(${folder})
endforeach()
