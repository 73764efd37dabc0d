add_library(guarded STATIC guarded.c)
target_link_libraries(guarded PUBLIC gs_verify)
gs_folder_tests(guarded rig_computing rig)
gs_test_program(changed_calls guarded rig_computing rig pthread)
gs_test_program(every_change guarded rig_computing rig)
gs_test(every_change COMMAND fix_every_change 150)
set_tests_properties(verify/fix/shim PROPERTIES TIMEOUT 600) # a sanitizer slows the simulation
