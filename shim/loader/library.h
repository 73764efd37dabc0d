/* One loaded copy of libcublas or libcublasLt. A process may hold several of each. */
#ifndef GS_SHIM_LOADER_LIBRARY_H
#define GS_SHIM_LOADER_LIBRARY_H

#include <jansson.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "verify/cuda/cublas.h"

/* What we read from a library's objects. Each has a getter, and the first four are shadowed. */
enum gs_object_kind {
    GS_OBJECT_layout,
    GS_OBJECT_desc,
    GS_OBJECT_preference,
    GS_OBJECT_transform,
    GS_OBJECT_emulation,
    GS_OBJECT_algo,
    GS_OBJECT_KINDS
};

typedef int gs_attribute_getter(const void *object, int attribute, void *buffer, size_t size,
                                size_t *written);

enum { GS_MAX_HANDLE_SETTINGS = 16 };

struct gs_loaded_library {
    int number; /* in the trace */
    bool is_lt;
    int version[3];
    char *path;
    void *handle; /* for gs_dlsym; it keeps the copy loaded */
    uintptr_t begin, end;
    struct gs_loaded_library *lt; /* the cuBLASLt that a libcublas calls, or NULL */

    gs_attribute_getter *get_attribute[GS_OBJECT_KINDS];
    gs_attribute_getter *get_algo_capability;
    _Atomic uint64_t lacked_fields[GS_OBJECT_KINDS]; /* bit i: this release has no field i */
    /* cuBLASLt's logger. The last two are under the lock of failures/error_log.c. */
    int (*set_log_callback)(void (*)(int, const char *, const char *));
    int (*set_log_file)(FILE *);
    int (*set_log_mask)(int);
    bool log_is_borrowed;
    int log_listeners;

    int (*get_setting[GS_MAX_HANDLE_SETTINGS])(void *handle, void *value);

    int (*legacy_get_error)(void);
    void *_Atomic legacy_stream;
    _Atomic int legacy_error; /* that we took from the library, and owe the program */

    struct gs_cublas *_Atomic functions;

    struct gs_loaded_library *next;
};

extern struct gs_loaded_library *_Atomic gs_libraries; /* the list only grows */

/* The copy that holds this function, or NULL. Never call it with a lock of ours held. */
struct gs_loaded_library *gs_library_of(const void *function, bool is_lt);

/* For calls of our own. NULL when out of memory. Never call it with a lock of ours held. */
const struct gs_cublas *gs_library_functions(struct gs_loaded_library *library);

/* Whether an address lies in a libcublas that we know. */
bool gs_library_holds(const void *address);

json_t *gs_library_to_json(const struct gs_loaded_library *library);

#endif
