/* The pass of a model's step in which a call was made. */
#ifndef GS_CORE_TRACE_WHERE_H
#define GS_CORE_TRACE_WHERE_H

#include <stddef.h>

enum gs_pass { GS_NO_PASS, GS_FORWARD, GS_BACKWARD, GS_PASSES };

/* NULL for GS_NO_PASS. */
static inline const char *gs_pass_name(enum gs_pass pass)
{
    return pass == GS_FORWARD ? "forward" : pass == GS_BACKWARD ? "backward" : NULL;
}

#endif
