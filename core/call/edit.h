/* A fix is data: a short list of edits of a call. Rules propose them, replay proves them, and
   reports put them into words. */
#ifndef GS_CORE_CALL_EDIT_H
#define GS_CORE_CALL_EDIT_H

#include "core/call/operands.h"

enum gs_edit_kind {
    GS_EDIT_FIELD, /* one that no other depends on; made by gs_edit_of_field */
    GS_EDIT_SIZE,  /* the target is an enum gs_size; all layouts then agree with D's and with k */
    /* The target of these is a pointer. Leading dimensions and strides stay large enough. */
    GS_EDIT_LD,
    GS_EDIT_STRIDE,
    GS_EDIT_ORDER,
    GS_EDIT_TYPE,
    GS_EDIT_TRANSPOSE, /* stores A or B the other way round, and flips its operation */
    GS_EDIT_ALIGNMENT, /* 0 makes it null */
    GS_EDIT_SCALAR,    /* alpha or beta becomes an integer */
    /* These have a value and no target. */
    GS_EDIT_SCALE_TYPE,
    GS_EDIT_EPILOGUE, /* clears the attributes that it has no use for */
    GS_EDIT_TF32,     /* for FP32 inputs: forbidden, or allowed if nothing else is asked for */
    GS_EDIT_WORKSPACE,
    /* These have neither. */
    GS_EDIT_SWAP, /* the transposed product: row order becomes column order, and no data moves */
    GS_EDIT_HOST_SCALARS,
    GS_EDIT_NO_ALGORITHM,
    GS_EDIT_PREFERENCE, /* tells the heuristics the workspace and alignments that the call has */
};

struct gs_edit {
    enum gs_edit_kind kind;
    int target;
    int64_t value;
    int64_t group; /* of a grouped call */
};

/* GS_EDIT(LD, GS_A, 128), GS_EDIT(TF32, .value = true), GS_EDIT(SWAP) */
#define GS_EDIT(...) ((struct gs_edit){.kind = GS_EDIT_##__VA_ARGS__})

/* `field` lies in `call`. */
static inline struct gs_edit gs_edit_of_field(const struct gs_call *call, const int64_t *field,
                                              int64_t value)
{
    return GS_EDIT(FIELD, (int)((const char *)field - (const char *)call), value);
}

/* Changes a call without groups, and leaves the rest of it consistent. */
void gs_edit_apply(struct gs_edit edit, struct gs_call *call);

/* Has `edit` change each group as a plain batch, with what they share carried along, and keeps the
   new groups in `groups`. A call without any is its own group 0. */
void gs_edit_each_group(struct gs_call *call, struct gs_group *groups,
                        void (*edit)(void *context, int64_t group), void *context);

enum { GS_MOST_EDITS = 64 };

/* All zeros changes nothing. */
struct gs_fix {
    int count;
    bool overflowed; /* later edits were made and not kept, as for a call with very many groups */
    int64_t group;   /* that is being edited */
    struct gs_edit edits[GS_MOST_EDITS];
};

/* Applies the edit, and keeps it if it changed the call and there is a `fix` to keep it in. */
void gs_fix_add(struct gs_fix *fix, struct gs_call *call, struct gs_edit edit);

/* The same for anything that has a `call` and the `fix` that led to it. */
#define GS_CHANGE(owner, ...) gs_fix_add(&(owner)->fix, &(owner)->call, GS_EDIT(__VA_ARGS__))
#define GS_CHANGE_FIELD(owner, field, value) \
    gs_fix_add(&(owner)->fix, &(owner)->call, gs_edit_of_field(&(owner)->call, field, value))

/* Makes the edits of a fix that has not overflowed. `groups` has room for the call's. */
void gs_fix_apply(const struct gs_fix *fix, struct gs_call *call, struct gs_group *groups);

#endif
