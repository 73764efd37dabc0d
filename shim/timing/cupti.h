/* CUPTI, which has one owner in a process. */
#ifndef GS_SHIM_TIMING_CUPTI_H
#define GS_SHIM_TIMING_CUPTI_H

#include "shim/loader/library.h"

#define GS_CUPTI_TAKEN "another profiler has CUPTI"

/* These two return NULL, or why CUPTI cannot be had. Attaching starts the recording, and waits for
   every GPU. */
const char *gs_cupti_load(const struct gs_loaded_library *library);
const char *gs_cupti_attach(void);

/* Passes finished kernels to correlation.c. It never waits for the GPU. */
void gs_cupti_collect(bool last);

/* Whether finished kernels are piling up unread. */
bool gs_cupti_is_behind(void);

/* Collects all that is left, and lets another client subscribe. */
void gs_cupti_release(void);

#endif
