cmake_minimum_required(VERSION 3.22)
project(gemmscope VERSION 0.2.0 LANGUAGES C ASM
  DESCRIPTION "Says which cuBLAS calls of a program fail, are wrong or are slow")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
option(GEMMSCOPE_TESTS "Build the tests, examples and benchmarks" ON)
option(GEMMSCOPE_FETCH "Unpack the distribution's packages of missing libraries in the build" OFF)
option(GEMMSCOPE_WERROR "Treat compiler warnings as errors" OFF)
set(GEMMSCOPE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(GNUInstallDirs)
include(cmake/dependencies.cmake)
include(cmake/kernels.cmake)

# What all of our C is compiled with.
add_library(gs_settings INTERFACE)
target_include_directories(gs_settings INTERFACE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(gs_settings INTERFACE _GNU_SOURCE GS_VERSION="${PROJECT_VERSION}")
target_compile_options(gs_settings INTERFACE
  -Wall -Wextra -Wshadow -Wstrict-prototypes -Wvla $<$<BOOL:${GEMMSCOPE_WERROR}>:-Werror>)
if(GEMMSCOPE_SANITIZE)
  target_compile_options(gs_settings INTERFACE
    -fsanitize=${GEMMSCOPE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer
    $<$<C_COMPILER_ID:GNU>:-Wno-tsan>) # a fence in the kernels that the tests run on the host
  target_link_options(gs_settings INTERFACE -fsanitize=${GEMMSCOPE_SANITIZE})
endif()

add_subdirectory(core)
add_subdirectory(verify)
add_subdirectory(shim)
add_subdirectory(analyzer)
add_subdirectory(packaging)
if(GEMMSCOPE_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
