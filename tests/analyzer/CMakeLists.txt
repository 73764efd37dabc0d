gs_folder_tests(gs_analyzer)
foreach(folder read refusals speed report render replay repro fuzz)
  add_subdirectory(${folder})
endforeach()
