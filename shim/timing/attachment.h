/*
 * When CUPTI is ours, which only --timing=all asks for. It is attached once and never finalized:
 * that would wait for every GPU, and can break the program's graphs.
 */
#ifndef GS_SHIM_TIMING_ATTACHMENT_H
#define GS_SHIM_TIMING_ATTACHMENT_H

#include "shim/loader/library.h"

/* Attaches it if it is wanted and the GPUs are idle. No lock of ours may be held. */
void gs_attachment_try(const struct gs_loaded_library *library, bool at_new_handle);

bool gs_attachment_records(void);
/* Whether it has recorded kernels, or still may. */
bool gs_attachment_is_expected(void);

/* At exit, once the GPU is closed to us: waits for a step that another thread is taking. */
void gs_attachment_settle(void);

/* The program, or another tool in it, wants CUPTI. */
void gs_attachment_yield(void);

#endif
