#include "verify/fix/recipe.h"

#include <stdlib.h>

static size_t corners_before(const struct gs_tiling *tiling, int corner)
{
    size_t count = 0;
    int64_t first[GS_AXES + 1];
    while (corner-- > 0)
        count += gs_corner_start(tiling, corner, first) > 0;
    return count;
}

const struct gs_heuristic *gs_recipe_algorithm(const struct gs_recipe *recipe,
                                               const struct gs_tiling *tiling, int corner)
{
    return &recipe->algorithms[corners_before(tiling, corner)];
}

struct gs_recipe *gs_recipe_make(const struct gs_cublas *cublas, const struct gs_request *request,
                                 const struct gs_workaround *workaround, int64_t shunned,
                                 struct gs_verifier *verifier)
{
    /* The heuristics look at the alignment of a bias's or a scale's address. */
    const uintptr_t any_scratch = 1 << 20;
    struct gs_tiling tiling;
    gs_workaround_tile(workaround, request->call, request->platform.compute_capability, &tiling);
    struct gs_recipe *recipe =
        malloc(sizeof *recipe + corners_before(&tiling, GS_CORNERS) * sizeof *recipe->algorithms);
    if (!recipe)
        return NULL;
    *recipe = (struct gs_recipe){*workaround, request->platform.compute_capability,
                                 .slots_bytes = tiling.slots_bytes};
    struct gs_heuristic *algorithm = recipe->algorithms;
    for (int corner = 0; corner < GS_CORNERS; corner++) {
        int64_t first[GS_AXES + 1];
        if (!gs_corner_start(&tiling, corner, first))
            continue;
        struct gs_tile tile = gs_tile_at(&tiling, first);
        struct gs_call call;
        gs_tile_call(&tiling, &tile, any_scratch, &call);
        if (request->purpose == GS_FOR_invariance
                ? !gs_algorithm_match(cublas, verifier, request, call, workaround->defects,
                                      algorithm)
                : !gs_algorithm_choose(cublas, &call, request->platform, workaround->defects,
                                       tile.copied ? -1 : shunned, algorithm)) {
            free(recipe);
            return NULL;
        }
        int64_t needed = (int64_t)algorithm++->workspace_bytes;
        if (needed > gs_own_workspace(request->call))
            recipe->workspace_bytes = GS_MAX(recipe->workspace_bytes, needed);
    }
    return recipe;
}
