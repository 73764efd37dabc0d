# Each function below takes GPU, which gives the label `gpu`, TIMEOUT <seconds> and
# ENVIRONMENT <NAME=value>... A test is named <folder>/<name>, and exits 77 when it is skipped.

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
  GEMMSCOPE_TEST_TOOLKIT=${CUDAToolkit_LIBRARY_DIR}
  GEMMSCOPE_TEST_INCLUDE=${test_include}
  GEMMSCOPE_TEST_EMULATOR=${emulator}
  GEMMSCOPE_TEST_SANITIZE=${GEMMSCOPE_SANITIZE}
  GEMMSCOPE_TEST_SANITIZER_RUNTIME=${sanitizer_runtime}
  TSAN_OPTIONS=die_after_fork=0:atexit_sleep_ms=0 # a forked child starts a writer of its own
  PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}
  PYTHONDONTWRITEBYTECODE=1)

# gs_test(NAME COMMAND program arguments...)
function(gs_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test GPU TIMEOUT "COMMAND;ENVIRONMENT")
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
  if(NOT test_TIMEOUT)
    set(test_TIMEOUT 180)
  endif()
  add_test(NAME ${folder}/${name} COMMAND ${test_COMMAND})
  set_tests_properties(${folder}/${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT ${test_TIMEOUT}
    ENVIRONMENT "${GS_TEST_ENVIRONMENT};${test_ENVIRONMENT}")
  if(test_GPU)
    set_tests_properties(${folder}/${name} PROPERTIES LABELS gpu)
  endif()
endfunction()

# gs_cmocka_test(test_NAME.c [SOURCES more.c...] [LIBRARIES targets...]) makes the target
# <folder>_test_NAME, linked with cmocka and gs_core.
function(gs_cmocka_test file)
  cmake_parse_arguments(PARSE_ARGV 1 test GPU TIMEOUT "SOURCES;LIBRARIES;ENVIRONMENT")
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
  cmake_path(GET file STEM stem)
  add_executable(${folder}_${stem} ${file} ${test_SOURCES})
  target_link_libraries(${folder}_${stem} PRIVATE ${test_LIBRARIES} gs_core cmocka)
  string(REGEX REPLACE "^test_" "" name ${stem})
  gs_test(${name} ${ARGN} COMMAND ${folder}_${stem})
endfunction()

# gs_python_test(test_NAME.py) runs a file of unittest cases, which can import `support`.
function(gs_python_test file)
  cmake_path(GET file STEM stem)
  string(REGEX REPLACE "^test_" "" name ${stem})
  # Through env, so that PATH at test time chooses the Python.
  gs_test(${name} ${ARGN} COMMAND env python3 -m support ${CMAKE_CURRENT_SOURCE_DIR}/${file})
endfunction()

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
