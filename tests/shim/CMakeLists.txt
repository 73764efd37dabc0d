add_subdirectory(programs)
gs_folder_tests()
