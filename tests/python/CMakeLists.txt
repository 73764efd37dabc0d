gs_folder_tests()
