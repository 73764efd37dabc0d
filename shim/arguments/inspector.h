/* The tests that a call's arguments are put to, wherever they were read from. */
#ifndef GS_SHIM_ARGUMENTS_INSPECTOR_H
#define GS_SHIM_ARGUMENTS_INSPECTOR_H

#include "core/call/scalar_guess.h"
#include "shim/arguments/memory.h"
#include "shim/call/invocation.h"

/* One call's. */
struct gs_inspector {
    const struct gs_invocation *invocation;
    const struct gs_call *call;
    struct gs_memory memory;
    bool faulty, incomplete;
    /* The first fault of a C that may only stand in, kept until beta is known not to be zero. */
    bool reads_c, doubts_c;
    struct gs_misuse doubt;
};

void gs_inspector_report(struct gs_inspector *inspector, struct gs_misuse misuse);

/* By its elements and by the call's algorithm. */
int gs_alignment_needed(const struct gs_inspector *inspector, const struct gs_footprint *footprint);

/* These report what they find. The footprints are sorted on the way. */
void gs_inspect_footprint(struct gs_inspector *inspector, const struct gs_footprint *footprint,
                          const void *pointer, int needed);
void gs_inspect_overlaps(struct gs_inspector *inspector, struct gs_footprint *footprints,
                         size_t count);
void gs_inspect_scalar_types(struct gs_inspector *inspector,
                             const struct gs_scalar_bytes scalars[2]);

#endif
