# Finds the toolkit and the libraries.
find_package(CUDAToolkit 12.0 QUIET)
if(NOT CUDAToolkit_FOUND)
  message(FATAL_ERROR
    "gemmscope needs the CUDA toolkit, 12.0 or later, to build; a GPU is not needed. Get it from "
    "https://developer.nvidia.com/cuda-downloads and put nvcc on PATH, or set CUDAToolkit_ROOT.")
endif()
if(GEMMSCOPE_FETCH)
  if(NOT GEMMSCOPE_TESTS)
    set(setting WITH_TESTS=0)
  endif()
  execute_process(
    COMMAND env ${setting} ${PROJECT_SOURCE_DIR}/scripts/unpack-dependencies ${PROJECT_BINARY_DIR}/deps
    COMMAND_ERROR_IS_FATAL ANY)
  list(APPEND CMAKE_PREFIX_PATH ${PROJECT_BINARY_DIR}/deps/usr)
endif()

# gs_dependency(TARGET HEADER PACKAGE [LIBRARY]) makes an interface target.
function(gs_dependency target header package)
  add_library(${target} INTERFACE)
  set_target_properties(${target} PROPERTIES GS_PACKAGE ${package})
  find_path(${target}_INCLUDE ${header}
    HINTS ${CUDAToolkit_INCLUDE_DIRS} ${CUDAToolkit_BIN_DIR}/../extras/CUPTI/include)
  if(ARGN)
    find_library(${target}_LIBRARY ${ARGN})
  endif()
  if(NOT ${target}_INCLUDE OR (ARGN AND NOT ${target}_LIBRARY))
    message(FATAL_ERROR "${header} ${ARGN} not found: install ${package}, or its like.")
  endif()
  target_include_directories(${target} SYSTEM INTERFACE ${${target}_INCLUDE})
  target_link_libraries(${target} INTERFACE ${${target}_LIBRARY})
endfunction()

# Static, so that the shim loads on a bare node and shares nothing with a program's own jansson.
gs_dependency(jansson jansson.h libjansson-dev libjansson.a)
gs_dependency(xxhash xxhash.h libxxhash-dev)
target_compile_definitions(xxhash INTERFACE XXH_INLINE_ALL)
gs_dependency(uthash uthash.h uthash-dev)
if(GEMMSCOPE_TESTS)
  gs_dependency(cmocka cmocka.h libcmocka-dev cmocka)
endif()

# Headers alone: the product links no CUDA library.
gs_dependency(cuda_headers cublasLt.h "the toolkit's cuBLAS")
gs_dependency(cupti_headers cupti.h "the toolkit's CUPTI")
gs_dependency(nvtx_headers nvtx3/nvToolsExt.h "the toolkit's NVTX")
target_include_directories(cuda_headers SYSTEM INTERFACE ${CUDAToolkit_INCLUDE_DIRS})
