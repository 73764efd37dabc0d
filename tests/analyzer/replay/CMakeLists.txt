gs_folder_tests(gs_analyzer)
# These answer in the GPU's place.
target_link_options(replay_test_search PRIVATE -Wl,--wrap=gs_worker_try)
target_link_options(replay_test_tune PRIVATE -Wl,--wrap=gs_worker_try,--wrap=gs_worker_time)
target_link_options(replay_test_limit PRIVATE
  -Wl,--wrap=gs_worker_start,--wrap=gs_worker_try,--wrap=gs_worker_time,--wrap=gs_seconds_now)
