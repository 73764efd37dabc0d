gs_dependency(zlib zlib.h zlib1g-dev libz.a)

# All but main, so that tests can link it.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/commands/main.c)
add_library(gs_analyzer STATIC ${sources} render/html/embed.S)
target_link_libraries(gs_analyzer PUBLIC gs_core gs_verify uthash zlib ${CMAKE_DL_LIBS})

# cuBLASLt's log names an algorithm's tile, stages and shapes, of which there are some 700.
set(algorithm_name "CUBLASLT_((MATMUL_(TILE|STAGES|INNER_SHAPE)|CLUSTER_SHAPE)_[A-Za-z0-9]+) = ([0-9]+)")
file(STRINGS ${cuda_headers_INCLUDE}/cublasLt.h rows REGEX "^ *${algorithm_name}")
list(TRANSFORM rows REPLACE "^ *${algorithm_name}.*" "{\"\\1\", \\4},\n")
string(JOIN "" rows ${rows})
file(GENERATE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/algorithm_names.inc CONTENT "${rows}")
target_include_directories(gs_analyzer PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

file(GLOB page_files CONFIGURE_DEPENDS render/html/*)
set_source_files_properties(render/html/embed.S PROPERTIES OBJECT_DEPENDS "${page_files}"
  COMPILE_OPTIONS -Wa,-I${CMAKE_CURRENT_SOURCE_DIR}/render/html)

file(RELATIVE_PATH library_folder ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
target_compile_definitions(gs_analyzer PRIVATE GS_LIBDIR_FROM_BINDIR="${library_folder}")

add_executable(gemmscope_command commands/main.c)
target_link_libraries(gemmscope_command PRIVATE gs_analyzer)
set_target_properties(gemmscope_command PROPERTIES
  OUTPUT_NAME gemmscope RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
