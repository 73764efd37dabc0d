/*
 * Python's C API, for a thread that holds the GIL, and hooks on Python functions. A hook replaces
 * the C entry of a function object. Python code cannot see that, torch.compile included, and the
 * hook runs with the GIL, so nothing here ever waits for it.
 */
#ifndef GS_SHIM_PLACES_INTERPRETER_H
#define GS_SHIM_PLACES_INTERPRETER_H

#include <stdbool.h>
#include <stddef.h>

#define GS_PYTHON_FUNCTIONS(X)                            \
    X(void, _DecRef, void *)                              \
    X(int, GILState_Check, void)                          \
    X(void, Err_Clear, void)                              \
    X(void *, Import_GetModuleDict, void)                 \
    X(void *, Object_GetAttrString, void *, const char *) \
    X(void *, Object_GenericGetDict, void *, void *)      \
    X(void *, Object_CallObject, void *, void *)          \
    X(void *, Dict_GetItemString, void *, const char *)   \
    X(void *, Dict_Items, void *)                         \
    X(ptrdiff_t, List_Size, void *)                       \
    X(void *, List_GetItem, void *, ptrdiff_t)            \
    X(void *, Tuple_GetItem, void *, ptrdiff_t)           \
    X(long, Long_AsLong, void *)                          \
    X(const char *, Unicode_AsUTF8, void *)               \
    X(void *, Cell_Get, void *)                           \
    X(void *, Weakref_NewRef, void *, void *)             \
    X(int, Type_IsSubtype, void *, void *)

/* Each by its name without "Py". */
#define GS_PYTHON_MEMBER(result, name, ...) result (*name)(__VA_ARGS__);
extern struct gs_python_api {
    GS_PYTHON_FUNCTIONS(GS_PYTHON_MEMBER)
} gs_py;

void *gs_python_type(const void *object);
const char *gs_python_type_name(const void *object);
/* What the object's own dictionary has under this key, borrowed, or NULL. It runs no Python. */
void *gs_python_member(void *object, const char *key);

#define GS_PYTHON_PARAMETERS void *function, void *const *arguments, size_t count, void *keywords
typedef void *gs_python_entry(GS_PYTHON_PARAMETERS);
/* Runs the function, as it would have run without its hook. */
extern gs_python_entry *gs_python_call;
#define GS_PYTHON_FORWARD() gs_python_call(function, arguments, count, keywords)
/* Of a hooked method; NULL in a call that lacks it. The count's top bit is a flag. */
#define GS_PYTHON_SELF() (count << 1 ? arguments[0] : NULL)

struct gs_python_hook {
    const char *module, *class, *method;
    gs_python_entry *entry;
    /* Python 3.11 passes the entry by when Python code calls the method plainly, as method(a, b).
     */
    enum { GS_ALSO, GS_NOT, GS_ONLY } on_3_11;
    void *_Atomic hooked_class;
};

/* Hooks each method as soon as an import has defined it. `hooks` ends with a row of zeros. */
void gs_python_hook(struct gs_python_hook *hooks);

#endif
