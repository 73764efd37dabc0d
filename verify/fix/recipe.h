/* A workaround with its algorithms: all that it takes to make the calls of one variant. */
#ifndef GS_VERIFY_FIX_RECIPE_H
#define GS_VERIFY_FIX_RECIPE_H

#include "verify/fix/matching.h"

struct gs_recipe {
    struct gs_workaround workaround;
    int compute_capability;
    int64_t slots_bytes, workspace_bytes; /* of scratch; the second is 0 if the program's will do */
    struct gs_heuristic algorithms[];     /* for each corner that has tiles, in their order */
};

/* NULL if some tile has no sound algorithm, or when out of memory. The caller frees it. A tile on
 * the program's own memory does not get the algorithm whose id is `shunned`. Only batch invariance
 * needs the verifier. */
struct gs_recipe *gs_recipe_make(const struct gs_cublas *cublas, const struct gs_request *request,
                                 const struct gs_workaround *workaround, int64_t shunned,
                                 struct gs_verifier *verifier);

const struct gs_heuristic *gs_recipe_algorithm(const struct gs_recipe *recipe,
                                               const struct gs_tiling *tiling, int corner);

#endif
