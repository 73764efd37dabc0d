# Newer GPUs compile the PTX when it is loaded. CUDA 13 has nothing older than Turing.
if(CUDAToolkit_VERSION_MAJOR LESS 13)
  set(oldest 70)
else()
  set(oldest 75)
endif()
set(GEMMSCOPE_ARCHITECTURES "sm_80;sm_90;compute_${oldest}" CACHE STRING
  "What the checking kernels are built for: sm_NN is machine code, compute_NN is PTX")
foreach(code IN LISTS GEMMSCOPE_ARCHITECTURES)
  string(REPLACE sm_ compute_ virtual ${code})
  list(APPEND targets -gencode=arch=${virtual},code=${code})
endforeach()

set(image ${CMAKE_CURRENT_BINARY_DIR}/kernels.fatbin)
add_custom_command(OUTPUT ${image}
  COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} --fatbin ${targets} -Xfatbin=-compress-all
    $<$<BOOL:${GEMMSCOPE_WERROR}>:--Werror=all-warnings> -I${PROJECT_SOURCE_DIR}
    -MD -MF ${image}.d -o ${image} ${CMAKE_CURRENT_SOURCE_DIR}/kernels/kernels.cu
  DEPENDS kernels/kernels.cu DEPFILE ${image}.d COMMAND_EXPAND_LISTS
  COMMENT "Building the checking kernels")
set_source_files_properties(image.S PROPERTIES
  OBJECT_DEPENDS ${image} COMPILE_DEFINITIONS GS_IMAGE="${image}")

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(gs_verify STATIC ${sources} image.S)
target_link_libraries(gs_verify PUBLIC gs_core cuda_headers pthread)
