/* The real dlsym and dlvsym, and the decision whether a lookup concerns us. */
#ifndef GS_SHIM_LINKER_H
#define GS_SHIM_LINKER_H

#include <stdbool.h>
#include <stdint.h>

/* These pass our own hooks by. For RTLD_NEXT and RTLD_DEFAULT, we are the caller. */
void *gs_dlsym(void *handle, const char *name);
/* A null version makes it gs_dlsym. */
void *gs_dlvsym(void *handle, const char *name, const char *version);

/* Whether RTLD_NEXT, asked by the module with this load bias, gets as far as us. */
bool gs_next_reaches_us(uintptr_t bias, const char *name);

/* The arguments of a lookup, as thunks.S has saved them. */
struct gs_question {
    void *handle;
    const char *name, *version;
};

/* False leaves the question, perhaps reworded, to the real dlvsym, or without a version dlsym. */
bool gs_lookup(struct gs_question *question, const void *caller, void **value);

/* What our dlsym does next: jump to `forward` with the question, which may have been changed, or
   without one return `value`. */
struct gs_answer {
    void *value, *forward;
};

/* Called from thunks.S. */
struct gs_answer gs_answer_dlsym(struct gs_question *question, const void *caller);
struct gs_answer gs_answer_dlvsym(struct gs_question *question, const void *caller);

#endif
