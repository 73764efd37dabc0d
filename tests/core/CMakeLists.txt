gs_folder_tests(gs_core)
