/* Call sites. Each call hashes its callers; only a new hash has its stack taken. */
#ifndef GS_SHIM_STACK_SITE_H
#define GS_SHIM_STACK_SITE_H

#include <stdbool.h>

#include "shim/stack/native.h"

/* In rising order of their claim on the trace's room. */
enum gs_site_need { GS_SITE_PLAIN, GS_SITE_CHECKED, GS_SITE_FAILED };

/*
 * The trace's number for the site, or 0 past the limits. Plain native callers are told apart by
 * their innermost eight frames, and the others by all that the trace holds.
 */
uint32_t gs_site_of(struct gs_native_frame caller, enum gs_site_need need);

void gs_sites_forget(void);

#endif
