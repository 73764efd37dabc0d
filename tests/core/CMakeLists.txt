file(GLOB tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.c)
foreach(test IN LISTS tests)
  gs_cmocka_test(${test})
endforeach()

list(JOIN CUDAToolkit_INCLUDE_DIRS : include)
gs_python_test(test_vendor.py ENVIRONMENT GEMMSCOPE_TEST_INCLUDE=${include})
