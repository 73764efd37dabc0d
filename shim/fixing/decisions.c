#include "shim/fixing/decisions.h"

#include <stdlib.h>

#include "core/fix/cost.h"
#include "core/fix/remedies.h"
#include "shim/base/session.h"
#include "shim/base/table.h"
#include "shim/checking/contexts.h"
#include "shim/fixing/picks.h"
#include "verify/fix/run.h"

/* If so many workarounds are wrong in turn, the cause lies elsewhere. */
enum { MOST_TRIES = 8, MOST_RECIPES = 16384 };
/* Each trial on the GPU holds the program up. */
enum { MOST_TRIALS = 3 };

/* It has only the variants that took a question to the library to decide. */
static struct gs_table by_variant = {.bits = 17};
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic int recipes;

#define UNFIXED(name) {.unfixed = GS_UNFIXED_##name},
static struct gs_decision unchanged[] = {GS_UNFIXED_REASONS(UNFIXED){.unfixed = GS_NOT_NEEDED}},
                          refusal_stands = {.unfixed = GS_NOT_NEEDED};

static bool is_asked(int kind)
{
    return gs_session.options.fix & kind;
}

static int64_t room_for_a_call(void)
{
    const struct gs_verifier *verifier = gs_verifier_here();
    return verifier && verifier->fixes.limit
               ? (int64_t)gs_scratch_largest(&verifier->fixes, GS_BUFFER_FIX)
               : (int64_t)(gs_session.options.fix_memory * (1 << 20)) / GS_FIX_MEMORY_PARTS;
}

static json_t *names_of(unsigned set, const char *const *names)
{
    json_t *list = json_array();
    for (; set; set &= set - 1)
        json_array_append_new(list, json_string(names[__builtin_ctz(set)]));
    return list;
}

static char *describe(const struct gs_request *request, const struct gs_recipe *recipe,
                      const struct gs_cublas *cublas)
{
    const struct gs_workaround *workaround = &recipe->workaround;
    struct gs_tiling tiling;
    int64_t first[GS_AXES + 1], tiles = 0;
    unsigned copied = 0;
    gs_workaround_tile(workaround, request->call, recipe->compute_capability, &tiling);
    for (int corner = 0; corner < GS_CORNERS; corner++) {
        int64_t count = gs_corner_start(&tiling, corner, first);
        tiles += count, copied |= count ? gs_tile_at(&tiling, first).copied : 0;
    }
    uint64_t avoided = request->defects & ~workaround->defects;
    struct gs_algo algo = gs_algo_read(cublas, recipe->algorithms[0].algo);
    json_t *keys = json_pack(
        "{ss ss* so so sI sI sI sI sI sI sI sI}", "purpose", gs_purpose_names[request->purpose],
        "defect", avoided ? gs_first_defect(avoided)->name : NULL, "changes",
        names_of(workaround->changes, gs_change_names), "copied",
        names_of(copied, gs_pointer_names), "m", (json_int_t)tiling.padded[GS_SIZE_M], "n",
        (json_int_t)tiling.padded[GS_SIZE_N], "k", (json_int_t)tiling.padded[GS_SIZE_K], "tiles",
        (json_int_t)tiles, "algo", (json_int_t)algo.id, "splits", (json_int_t)algo.splitk_num,
        "scratch_bytes", (json_int_t)recipe->slots_bytes + recipe->workspace_bytes, "unfixed_ns",
        (json_int_t)gs_product_ns(request->call));
    char *json = json_dumps(keys, JSON_COMPACT);
    json_decref(keys);
    return json;
}

/* A workspace that no algorithm wants is no gain. */
static bool does_nothing(const struct gs_request *request, const struct gs_recipe *recipe)
{
    return request->purpose == GS_FOR_speed && recipe->slots_bytes + recipe->workspace_bytes == 0;
}

/* The first workaround after `last`, which may be NULL, that the library can make; else
 * `otherwise`. */
static struct gs_decision *search(const struct gs_invocation *invocation, enum gs_purpose purpose,
                                  const struct gs_decision *last, enum gs_unfixed otherwise)
{
    static _Thread_local void *storage;
    int rank = last ? last->rank + 1 : 0;
    const struct gs_cublas *cublas = gs_library_functions(invocation->binding.library);
    struct gs_request request = {&invocation->call, gs_platform_of_call(invocation), purpose,
                                 .room = room_for_a_call(),
                                 .cures_defects = is_asked(GS_FIX_DEFECTS)};
    struct gs_workaround *found = gs_thread_storage(&storage, GS_MOST_WORKAROUNDS * sizeof *found);
    struct gs_algo own;
    if (!cublas || !found)
        return &unchanged[GS_UNFIXED_no_memory];
    if (recipes >= MOST_RECIPES)
        return &unchanged[GS_UNFIXED_too_many];
    uint64_t defects = gs_defects_of_call(invocation, request.platform, &own);
    request.defects = purpose == GS_FOR_refusal ? 0 : defects;
    if (purpose == GS_FOR_wrong && own.id < 0)
        own = gs_pick_of(invocation, request.platform);
    int count = gs_workarounds_find(&request, found);
    for (; rank < (purpose == GS_FOR_invariance ? GS_MIN(count, MOST_TRIALS) : count); rank++) {
        struct gs_recipe *recipe =
            gs_recipe_make(cublas, &request, &found[rank], purpose == GS_FOR_wrong ? own.id : -1,
                           gs_verifier_here());
        char *json =
            recipe && !does_nothing(&request, recipe) ? describe(&request, recipe, cublas) : NULL;
        struct gs_decision *decision =
            json && strlen(json) < GS_FIX_JSON_SIZE ? malloc(sizeof *decision) : NULL;
        if (decision) {
            *decision = (struct gs_decision){
                {.json = json}, recipe, .purpose = purpose, rank, last ? last->tries + 1 : 1};
            return decision;
        }
        free(json);
        free(recipe);
    }
    return &unchanged[otherwise];
}

/* Another thread may have been quicker, and then its decision holds. */
static struct gs_decision *publish(uint64_t key, const struct gs_decision *old,
                                   struct gs_decision *new)
{
    pthread_mutex_lock(&lock);
    struct gs_decision *held = (void *)gs_table_get(&by_variant, key);
    if (held == old)
        held =
            gs_table_put(&by_variant, key, (uintptr_t) new) ? new : &unchanged[GS_UNFIXED_too_many];
    pthread_mutex_unlock(&lock);
    if (new->recipe && held == new) {
        recipes++;
    } else if (new->recipe) {
        free((void *)new->fix.json);
        free((void *)new->recipe);
        free(new); // NOLINT(clang-analyzer-unix.Malloc): no static one has a recipe.
    }
    return held;
}

/* A query with nothing else that cuBLAS might mind. */
static bool takes_its_types(const struct gs_invocation *invocation, struct gs_platform platform)
{
    const struct gs_cublas *cublas = gs_library_functions(invocation->binding.library);
    struct gs_call plainest = gs_plainest_call(&invocation->call, platform.compute_capability);
    return cublas && gs_fixed_describe(&(struct gs_fixed_call){.call = &invocation->call}) &&
           gs_algorithm_picked(cublas, &plainest, platform.compute_capability).id >= 0;
}

static bool lacks_full_alignment(const struct gs_call *call)
{
    return gs_lacks_alignment(call, (int64_t[]){GS_FULL_ALIGNMENT, GS_FULL_ALIGNMENT,
                                                GS_FULL_ALIGNMENT, GS_FULL_ALIGNMENT});
}

/* Such a call may be refused, or fault, so it is not tried first. */
static bool is_misaligned(const struct gs_invocation *invocation)
{
    const struct gs_call *call = &invocation->call;
    const struct gs_cublas *cublas = gs_library_functions(invocation->binding.library);
    struct gs_algo_needs needs;
    return cublas && gs_invoke_algo_check(cublas, call, &needs) == GS_STATUS_SUCCESS &&
           gs_lacks_alignment(call, needs.alignment);
}

/* What cuBLAS would refuse is left to it, and to --fix=refusals. */
static bool will_run(const struct gs_invocation *invocation)
{
    const struct gs_cublas *cublas = gs_library_functions(invocation->binding.library);
    if (!invocation->call.algo)
        return gs_pick_of(invocation, gs_platform_of_call(invocation)).id >= 0;
    struct gs_algo_needs needs;
    return cublas && gs_invoke_algo_check(cublas, &invocation->call, &needs) == GS_STATUS_SUCCESS &&
           !gs_lacks_alignment(&invocation->call, needs.alignment) &&
           needs.workspace_bytes <= invocation->call.variant.workspace_bytes;
}

/* NULL if the rules see no need, with no question to the library. */
static struct gs_decision *decide_by_rules(const struct gs_invocation *invocation)
{
    const struct gs_call *call = &invocation->call;
    struct gs_platform platform = gs_platform_of_call(invocation);
    bool is_suspect =
        is_asked(GS_FIX_DEFECTS) && (gs_defects_met(call, platform, GS_FIT_YES) ||
                                     gs_defects_met(call, platform, GS_FIT_BY_ALGORITHM));
    bool may_gain = is_asked(GS_FIX_SPEED) && gs_may_gain(call, platform);
    bool may_be_misaligned = is_asked(GS_FIX_REFUSALS) && call->algo && lacks_full_alignment(call);
    bool is_to_match = is_asked(GS_FIX_INVARIANCE) && gs_can_be_invariant(call);
    if (!is_suspect && !may_gain && !may_be_misaligned && !is_to_match)
        return NULL;
    struct gs_decision *decision = &unchanged[GS_NOT_NEEDED];
    if (gs_table_is_full(&by_variant))
        return &unchanged[GS_UNFIXED_too_many];
    if (is_to_match && will_run(invocation) &&
        (decision = search(invocation, GS_FOR_invariance, NULL, GS_NOT_NEEDED))->recipe)
        return decision;
    if (may_be_misaligned && is_misaligned(invocation))
        decision = search(invocation, GS_FOR_refusal, NULL, GS_UNFIXED_no_workaround);
    else if (is_suspect && gs_defects_of_call(invocation, platform, &(struct gs_algo){0}))
        decision = search(invocation, GS_FOR_defect, NULL, GS_UNFIXED_no_workaround);
    return decision->recipe || !may_gain
               ? decision
               : search(invocation, GS_FOR_speed, NULL, decision->unfixed);
}

/* NULL to leave it as it is. */
static struct gs_decision *reconsider(const struct gs_invocation *invocation,
                                      const struct gs_decision *old)
{
    if (old && old->has_failed)
        return &unchanged[GS_UNFIXED_failed];
    if (old && old->recipe && gs_folded_fix.found_wrong) /* it may have been this one */
        return &unchanged[GS_UNFIXED_wrong];
    if (old && old->fix.found_wrong)
        return old->purpose == GS_FOR_speed || old->tries == MOST_TRIES
                   ? &unchanged[GS_UNFIXED_wrong]
                   : search(invocation, old->purpose, old, GS_UNFIXED_wrong);
    if ((!old || (!old->recipe && old->unfixed == GS_NOT_NEEDED)) && is_asked(GS_FIX_DEFECTS) &&
        invocation->series && !invocation->series->folded &&
        invocation->series->eldest->found_wrong)
        return search(invocation, GS_FOR_wrong, NULL, GS_UNFIXED_no_workaround);
    return old ? NULL : decide_by_rules(invocation);
}

struct gs_decision *gs_decision_for(const struct gs_invocation *invocation)
{
    if (!gs_can_change(&invocation->call))
        return &unchanged[GS_NOT_NEEDED];
    uint64_t key = gs_variant_hash(&invocation->call);
    struct gs_decision *old = (void *)gs_table_get(&by_variant, key),
                       *new = reconsider(invocation, old);
    return new ? publish(key, old, new) : old ? old : &unchanged[GS_NOT_NEEDED];
}

bool gs_decide_on_refusal(const struct gs_invocation *invocation)
{
    if (!gs_can_change(&invocation->call) || gs_table_is_full(&by_variant))
        return false;
    uint64_t key = gs_variant_hash(&invocation->call);
    struct gs_decision *old = (void *)gs_table_get(&by_variant, key), *new = &refusal_stands;
    if (old && old != &unchanged[GS_NOT_NEEDED] && old != &unchanged[GS_UNFIXED_no_workaround])
        return old->recipe; /* another thread's */
    /* If the heuristics have an algorithm, the program's own was refused, and one that tries
       algorithms must see that. But a call that names none may get one for aligned operands. */
    const struct gs_call *call = &invocation->call;
    bool may_be_misaligned = gs_apis[call->problem.api].traits & GS_TRAIT_LT && !call->algo &&
                             lacks_full_alignment(call);
    struct gs_platform platform = gs_platform_of_call(invocation);
    if ((may_be_misaligned || gs_pick_of(invocation, platform).id < 0) &&
        takes_its_types(invocation, platform))
        new = search(invocation, GS_FOR_refusal, NULL, GS_NOT_NEEDED);
    return publish(key, old, new->recipe ? new : &refusal_stands)->recipe;
}
