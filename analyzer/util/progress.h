/* A line on stderr that shows how long work is getting on, and is wiped when it ends. */
#ifndef GS_ANALYZER_UTIL_PROGRESS_H
#define GS_ANALYZER_UTIL_PROGRESS_H

#include <stdint.h>

/* Shows nothing unless stderr is a terminal and the work has taken half a second. */
void gs_progress_advance(const char *path, uint64_t bytes);
/* Call it before anything else is written to the terminal. */
void gs_progress_wipe(void);

#endif
