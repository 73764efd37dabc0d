#ifndef GS_SHIM_TRACE_HEADER_H
#define GS_SHIM_TRACE_HEADER_H

#include <jansson.h>

/* The keys of the trace's first line. */
json_t *gs_header_make(void);

#endif
