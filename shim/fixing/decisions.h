/* For each variant, whether --fix changes its calls, and how. */
#ifndef GS_SHIM_FIXING_DECISIONS_H
#define GS_SHIM_FIXING_DECISIONS_H

#include "shim/call/invocation.h"
#include "verify/fix/recipe.h"

/* Why calls that --fix should change are made as they are, by its name in a trace. */
#define GS_UNFIXED_REASONS(X)                                         \
    X(no_workaround) /* the library has a sound algorithm for none */ \
    X(no_memory)                                                      \
    X(failed)        /* a launch of the changed call did */           \
    X(wrong)         /* the changed calls were */                     \
    X(too_many)      /* variants */                                   \
    X(not_invariant) /* though it may have another fix */
#define GS_UNFIXED_CONSTANT(name) GS_UNFIXED_##name,
enum gs_unfixed { GS_UNFIXED_REASONS(GS_UNFIXED_CONSTANT) GS_NOT_NEEDED };

/* It lives as long as the process. */
struct gs_decision {
    struct gs_live_fix fix;
    const struct gs_recipe *recipe; /* NULL if the calls stay as they are, */
    enum gs_unfixed unfixed;        /* for this reason */
    enum gs_purpose purpose;
    int rank, tries; /* its place among the workarounds, and among those that were made */
    _Atomic bool has_failed;
};

/* Never NULL. It moves on to the next workaround when a check has found the last one wrong. */
struct gs_decision *gs_decision_for(const struct gs_invocation *invocation);

/* Whether the call, which was refused as it stands, now has a recipe. */
bool gs_decide_on_refusal(const struct gs_invocation *invocation);

#endif
