# A sanitizer's library would have to be installed too.
if(NOT GEMMSCOPE_SANITIZE)
  gs_folder_tests()
endif()
