/*
 * cuBLASLt's own words on a refusal. Its logger is one for each library copy and has no getters, so
 * we borrow it only while the program has never touched it, and hand it back when it does.
 */
#ifndef GS_SHIM_FAILURES_ERROR_LOG_H
#define GS_SHIM_FAILURES_ERROR_LOG_H

#include "shim/loader/library.h"

/* Between these two, the first error that this thread's call logs is kept. */
void gs_error_log_open(struct gs_loaded_library *library);
/* Returns that error, valid until the next open, or NULL. */
const char *gs_error_log_close(void);

/* Whether a call of ours into the library would show in a log that the program keeps. */
bool gs_error_log_is_the_programs(void);

void gs_error_log_forget(void);

#endif
