/* CUPTI, which has one owner in a process. */
#ifndef GS_SHIM_CUPTI_H
#define GS_SHIM_CUPTI_H

#include "shim/library.h"

/* Attach on a thread that blocks signals, since CUPTI starts one of its own. These two return NULL,
 * or why CUPTI cannot be had. */
const char *gs_cupti_load(const struct gs_library *library);
const char *gs_cupti_attach(void);

/* Someone else has asked for it: we will not attach. */
void gs_cupti_refuse(void);

void gs_cupti_record(bool on);

/* Passes finished kernels to shim/samples. It never waits for the GPU. */
void gs_cupti_collect(bool last);

/* Leaves CUPTI to the caller of `function`. */
void gs_cupti_detach(const void *function);

#endif
