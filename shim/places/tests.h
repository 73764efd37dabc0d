/* The test that pytest is running, and what tests say that they expect. */
#ifndef GS_SHIM_PLACES_TESTS_H
#define GS_SHIM_PLACES_TESTS_H

#include <stdbool.h>
#include <stdint.h>

struct gs_test_name {
    uint64_t hash; /* 0 outside tests */
    const char *text;
    int length;
};

/* At the first call. Returns whether this process is pytest's, or a test's child. */
bool gs_tests_start(void);
struct gs_test_name gs_test_now(void);
/* Once the trace is open, with the output lock: those that were declared before. */
void gs_tests_add_expectations(void);

#endif
