/* An edit in words. */
#ifndef GS_ANALYZER_CUBLAS_EDIT_TEXT_H
#define GS_ANALYZER_CUBLAS_EDIT_TEXT_H

#include "analyzer/util/pool.h"
#include "core/call/edit.h"

/* The sentence that tells a user to make the edit in `call`. Empty for one that takes more
   explaining, and that its rule therefore words. */
const char *gs_edit_text(struct gs_pool *pool, struct gs_edit edit, const struct gs_call *call);

/* CUBLASLT_<DESCRIPTOR>_<FIELD> */
const char *gs_attribute_name(struct gs_pool *pool, const char *descriptor, const char *field);

#endif
