/* The variables that put libgemmscope.so into a program. Each comes as NAME=value. */
#ifndef GS_ANALYZER_RUN_PRELOAD_H
#define GS_ANALYZER_RUN_PRELOAD_H

#include "analyzer/util/pool.h"

/* The path of a file or folder that is installed beside the library, fit for a list such as
   LD_PRELOAD. NULL, after a line on stderr, if it cannot be found. */
const char *gs_installed_path(struct gs_pool *pool, const char *name);

/* LD_PRELOAD with our library added. NULL, after a line on stderr, if it cannot be found. */
char *gs_preload_setting(struct gs_pool *pool);

/* A program built with AddressSanitizer refuses to start behind a preloaded library without this.
 */
char *gs_sanitizer_setting(struct gs_pool *pool);

#endif
