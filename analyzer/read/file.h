/* One trace file, which may be several joined with cat. */
#ifndef GS_ANALYZER_READ_FILE_H
#define GS_ANALYZER_READ_FILE_H

#include "analyzer/read/events.h"
#include "analyzer/read/log.h"

enum { GS_MAX_PROBLEMS = 1000000, GS_MAX_SERIES = 10000000 };

/*
 * Adds the file's processes to the model: those of `run`, or all if that is NULL. A damaged line
 * is reported and passed over. False, after a line on stderr, if the file is refused.
 */
bool gs_file_read(struct gs_model *model, const char *path, const char *run,
                  struct gs_event_sink *events, struct gs_log_platform log_platform);

/* The header on the file's first line. NULL if there is none; then *why is NULL for a file that is
   empty or still on its first line, as when its process has only just started. */
json_t *gs_file_header(const char *path, const char **why);

/* The file that takes `replay` records for a trace that may still grow. gzip does not change its
 * name. */
#define GS_REPLAYS_SUFFIX ".replay"
const char *gs_replays_beside(struct gs_pool *pool, const char *path);

#endif
