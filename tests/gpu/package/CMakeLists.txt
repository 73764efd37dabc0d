# A sanitizer's library would have to be installed too.
if(NOT GEMMSCOPE_SANITIZE)
  gpu_cases(getting_started getting_started test_recording)
  gpu_cases(getting_started_replay getting_started test_replay SERIAL)
  gs_python_test(wheel)
endif()
