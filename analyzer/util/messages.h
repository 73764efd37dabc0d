/* What the command writes on stderr: errors, and a line that shows how long work is getting on. */
#ifndef GS_ANALYZER_UTIL_MESSAGES_H
#define GS_ANALYZER_UTIL_MESSAGES_H

#include <stdint.h>

/* One harmless line, after "gemmscope: ". */
__attribute__((format(printf, 1, 2))) void gs_print_error(const char *format, ...);

/* Shows nothing unless stderr is a terminal and the work has taken half a second. */
void gs_progress_advance(const char *path, uint64_t bytes);
/* Call it before anything else is written to the terminal. */
void gs_progress_wipe(void);

#endif
