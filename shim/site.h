/* Call sites. Each call hashes its callers; only a new hash has its stack taken. */
#ifndef GS_SHIM_SITE_H
#define GS_SHIM_SITE_H

#include <stdbool.h>

#include "shim/native_stack.h"

/*
 * The trace's number for the site, or 0 past the limits. Native callers are told apart by their
 * innermost eight frames, or `in_depth` by all that the trace holds.
 */
uint32_t gs_site_of(struct gs_frame caller, bool in_depth);

void gs_sites_forget(void);

#endif
