gs_folder_tests(gs_analyzer)
foreach(folder read refusals speed wall report render replay repro fuzz)
  add_subdirectory(${folder})
endforeach()
