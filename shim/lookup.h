/* Lookups of the names that we hook: where the real lookup succeeds, the caller gets a thunk. */
#ifndef GS_SHIM_LOOKUP_H
#define GS_SHIM_LOOKUP_H

#include "shim/linker.h"

/* False leaves the question, perhaps reworded, to the real dlvsym, or without a version dlsym. */
bool gs_lookup(struct gs_question *question, const void *caller, void **value);

#endif
