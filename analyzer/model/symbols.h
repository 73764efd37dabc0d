/* Files and lines for native addresses. */
#ifndef GS_ANALYZER_MODEL_SYMBOLS_H
#define GS_ANALYZER_MODEL_SYMBOLS_H

#include "analyzer/model/model.h"

enum { GS_MAX_INLINED = 8 };

/* One address stands for several frames where calls were inlined. */
struct gs_lookup {
    struct gs_frame frames[GS_MAX_INLINED]; /* innermost first; the first comes with its address */
    size_t count;
    int64_t run_ns; /* when the run began, if it ran on this host; else 0 */
    struct gs_lookup *prev, *next;
};

/* Fills in a list of one module's addresses, with one run of addr2line. It stays as it is if the
   file is not here, is another build than the trace's, or there is no addr2line. A module with no
   build id is taken for the same if it has not changed since the run. */
void gs_symbols_look_up(struct gs_pool *pool, struct gs_lookup *lookups);

#endif
