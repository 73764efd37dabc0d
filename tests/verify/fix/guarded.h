/* Calls whose operands each have an allocation of their own, with guard bytes round what is
 * written. */
#ifndef GS_TESTS_VERIFY_FIX_GUARDED_H
#define GS_TESTS_VERIFY_FIX_GUARDED_H

#include "core/call/footprint.h"
#include "tests/verify/rig.h"

struct guarded {
    struct gs_call call;
    _Alignas(16) struct gs_scalar alpha;
    _Alignas(16) struct gs_scalar beta;
    int count;
    struct guarded_operand {
        struct gs_footprint footprint;
        CUdeviceptr allocation;
        size_t size;
        unsigned char *before; /* all of it, as it was made */
    } operands[GS_MOST_FOOTPRINTS + GS_MATRICES];
};

/* The alignments are those of the rig's call. A negative workspace is the library's own pool. */
void guarded_make(struct guarded *it, const struct recipe *recipe, int64_t workspace_bytes);
/* Puts back what was written. */
void guarded_reset(const struct guarded *it);
/* Waits for the call. Returns a hash of its outputs, and exits if any other byte has changed. */
uint64_t guarded_finish(const struct guarded *it);
void guarded_free(struct guarded *it);

/* Any layout, epilogue and batch that --fix can change, with sizes up to `most`. */
struct recipe guarded_draw(uint64_t seed, int64_t most);

#endif
