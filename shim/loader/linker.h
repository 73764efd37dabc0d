/* The real dlsym and dlvsym. */
#ifndef GS_SHIM_LOADER_LINKER_H
#define GS_SHIM_LOADER_LINKER_H

#include <stdbool.h>
#include <stdint.h>

/* These pass our own hooks by. For RTLD_NEXT and RTLD_DEFAULT, we are the caller. */
void *gs_dlsym(void *handle, const char *name);
/* A null version makes it gs_dlsym. */
void *gs_dlvsym(void *handle, const char *name, const char *version);

/* Whether RTLD_NEXT, asked by the module with this load bias, gets as far as us. */
bool gs_next_reaches_us(uintptr_t bias, const char *name);

/* Looks in the library that holds `address` and in those that it needs. */
void *gs_dlvsym_near(const void *address, const char *name, const char *version);

/* The definition after ours, or before it if we were loaded late. It takes no lock, and leaves
   dlerror alone. */
void *gs_real_function(void *_Atomic *cache, const char *name);

/* dlvsym itself, or without a version dlsym. */
void *gs_real_lookup(const char *version);

#endif
