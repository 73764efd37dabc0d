/* The objects that are loaded in the process. */
#ifndef GS_SHIM_BASE_MODULE_H
#define GS_SHIM_BASE_MODULE_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

struct gs_module {
    char path[PATH_MAX];
    char build_id[41]; /* in hex; empty if it has none */
    uintptr_t bias, begin, end;
    const void *dynamic; /* its dynamic section, or NULL */
    bool is_program;
};

bool gs_module_of(const void *address, struct gs_module *module);

/* The first module whose path holds `part`, after passing over `skip` such modules. */
bool gs_module_named(const char *part, int skip, struct gs_module *module);

/* A handle on a module that is loaded, or NULL. It keeps the module loaded until dlclose. */
void *gs_module_open(const struct gs_module *module);

/*
 * Held while the list of modules is read, as unwinding also does. A child that was forked during
 * that would inherit the loader's lock, and hang at its next dlopen.
 */
void gs_modules_lock(void);
void gs_modules_unlock(void);

#endif
