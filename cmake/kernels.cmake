include(${PROJECT_SOURCE_DIR}/cmake/architectures.cmake)
foreach(code IN LISTS GEMMSCOPE_ARCHITECTURES)
  string(REPLACE sm_ compute_ virtual ${code})
  list(APPEND gs_gencodes -gencode=arch=${virtual},code=${code})
endforeach()

# gs_embed_kernels(TARGET FILE.cu SYMBOL) puts the file's kernels into the target as an array.
function(gs_embed_kernels target source symbol)
  cmake_path(GET source STEM stem)
  set(image ${CMAKE_CURRENT_BINARY_DIR}/${stem}.fatbin)
  add_custom_command(OUTPUT ${image}
    COMMAND ${GEMMSCOPE_NVCC} --fatbin --threads=0 ${gs_gencodes} -Xfatbin=-compress-all
      $<$<BOOL:${GEMMSCOPE_WERROR}>:--Werror=all-warnings> -I${PROJECT_SOURCE_DIR}
      -MD -MF ${image}.d -o ${image} ${CMAKE_CURRENT_SOURCE_DIR}/${source}
    DEPENDS ${source} DEPFILE ${image}.d COMMAND_EXPAND_LISTS
    COMMENT "Building the kernels of ${source}")
  set_source_files_properties(${PROJECT_SOURCE_DIR}/cmake/image.S PROPERTIES
    OBJECT_DEPENDS ${image} COMPILE_DEFINITIONS "GS_IMAGE=\"${image}\";GS_SYMBOL=${symbol}")
  target_sources(${target} PRIVATE ${PROJECT_SOURCE_DIR}/cmake/image.S)
endfunction()
