add_subdirectory(programs)

file(GLOB tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.py)
foreach(test IN LISTS tests)
  gs_python_test(${test})
endforeach()
