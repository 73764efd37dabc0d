# CTest runs this in the build folder, after the tests.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/CTestCustom.cmake CONTENT
  [[set(CTEST_CUSTOM_POST_TEST "python3 \"@CMAKE_CURRENT_SOURCE_DIR@/skipped.py\"")]] @ONLY)

if(NOT CMAKE_CROSSCOMPILING)
  gs_test_program(skips gs_settings cmocka)
  gs_folder_tests()
endif()
