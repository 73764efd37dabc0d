/* Libraries that make products of their own choosing, such as cuSOLVER, and their routines. */
#ifndef GS_SHIM_STACK_ROUTINES_H
#define GS_SHIM_STACK_ROUTINES_H

#include "shim/base/module.h"

struct gs_routine_library {
    const char *file, *prefix; /* how its file's name and its routines' names begin */
    const char *name;          /* NULL if it is only a part of that file */
};

/* NULL for any other module. */
const struct gs_routine_library *gs_routine_library_of(const struct gs_module *module);

/* The exported routine that holds the address, or NULL. The text is the module's own. */
const char *gs_routine_at(const struct gs_module *module, const struct gs_routine_library *library,
                          uintptr_t address);

#endif
