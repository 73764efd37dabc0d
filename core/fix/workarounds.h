/* The ways in which --fix can make a call, by rule. The shim takes the first that the library has a
   sound algorithm for, and reports ask whether there is any. */
#ifndef GS_CORE_FIX_WORKAROUNDS_H
#define GS_CORE_FIX_WORKAROUNDS_H

#include "core/fix/changes.h"
#include "core/fix/defects.h"

/* Why a call is changed, by its name in a trace. */
#define GS_PURPOSES(X)                     \
    X(defect) /* it meets a known one */   \
    X(wrong)  /* a check found it wrong */ \
    X(speed)                               \
    X(refusal)                             \
    X(invariance) /* of a row's bits, whatever the batch */
#define GS_PURPOSE_CONSTANT(name) GS_FOR_##name,
enum gs_purpose { GS_PURPOSES(GS_PURPOSE_CONSTANT) GS_PURPOSE_COUNT };
extern const char *const gs_purpose_names[GS_PURPOSE_COUNT];

struct gs_workaround {
    unsigned changes;
    int64_t tile[GS_AXES];
    int64_t workspace_bytes; /* that an algorithm may take */
    uint64_t defects;        /* that it still meets; its algorithms must add none */
    double ns;
};

struct gs_request {
    const struct gs_call *call; /* gs_can_change holds for it */
    struct gs_platform platform;
    enum gs_purpose purpose;
    uint64_t defects;   /* that it meets, with the algorithm that it gets */
    int64_t room;       /* bytes of scratch for one call */
    bool cures_defects; /* whatever the purpose */
};

/* One call has this part of --fix-memory, so that several streams and graphs have room. */
enum { GS_FIX_MEMORY_PARTS = 4 };

enum { GS_MOST_WORKAROUNDS = 1 << GS_CHANGE_COUNT };

/* Returns how many. Those that meet the fewest defects come first, and of them the fastest. */
int gs_workarounds_find(const struct gs_request *request,
                        struct gs_workaround found[GS_MOST_WORKAROUNDS]);

/* Whether a call that failed so may have been refused only for its form. A pointer that the
   epilogue has no use for may mean that another epilogue was meant. */
bool gs_is_refusal_to_fix(int64_t status, const struct gs_call *call);

/* Whether a matrix that the call uses is less aligned than `needed` has it. */
bool gs_lacks_alignment(const struct gs_call *call, const int64_t needed[GS_MATRICES]);

/* Whether the order of its sums can change its result. */
bool gs_rounds_sums(const struct gs_problem *problem);
/* Whether its algorithms can be tried on made-up operands. */
bool gs_can_be_invariant(const struct gs_call *call);

/* Quick; if it is false, none is found for speed. */
bool gs_may_gain(const struct gs_call *call, struct gs_platform platform);

void gs_workaround_tile(const struct gs_workaround *workaround, const struct gs_call *call,
                        int compute_capability, struct gs_tiling *tiling);

/* The bytes of the program's workspace that a changed call can use. */
static inline int64_t gs_own_workspace(const struct gs_call *call)
{
    return call->variant.alignment.workspace == GS_MAX_ALIGNMENT ? call->variant.workspace_bytes
                                                                 : 0;
}

#endif
