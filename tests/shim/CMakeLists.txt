add_subdirectory(programs)
gs_folder_tests(gs_verify)
target_sources(shim_test_budget PRIVATE ${PROJECT_SOURCE_DIR}/shim/checking/budget.c)
target_link_options(shim_test_budget PRIVATE LINKER:--wrap=clock_gettime)
