/* Lookups of the names that we hook: where the real lookup succeeds, the caller gets a thunk. */
#ifndef GS_SHIM_LOOKUP_H
#define GS_SHIM_LOOKUP_H

#include <stdbool.h>

/* False leaves the lookup to the real function. `version` is NULL for dlsym. */
bool gs_lookup(void *handle, const char *name, const char *version, const void *caller,
               void **value);

#endif
