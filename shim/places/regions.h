/* What a program tells us through include/gemmscope.h. Its other ranges come the same way. */
#ifndef GS_SHIM_PLACES_REGIONS_H
#define GS_SHIM_PLACES_REGIONS_H

#include "shim/places/autograd.h"
#include "shim/places/steps.h"

/* Whether any call may have a place: until then, the usual path asks no more. */
extern _Atomic bool gs_places_matter;

/* This thread's, or NULL if it never had any. */
const struct gs_region_path *gs_regions_here(void);
/* Of its outermost region, or NULL. */
struct gs_open_step *gs_region_step(void);

bool gs_is_paused(void);
/* Tells the trace that a call went unrecorded. */
void gs_pause_took_effect(void);

#endif
