#include "analyzer/cublas/peers.h"

#include <inttypes.h>
#include <utlist.h>

#include "analyzer/cublas/precision.h"
#include "analyzer/util/text.h"

bool gs_can_have_peers(const struct gs_series *series)
{
    const struct gs_gpu *gpu = series->variant->gpu;
    return gpu && *gpu->uuid && series->status == GS_STATUS_SUCCESS && series->totals.calls > 0 &&
           gs_problem_has_sizes(&series->problem->values);
}

/* The model keeps equal texts as one pointer. */
struct gs_key gs_likeness(const struct gs_series *series)
{
    const struct gs_variant_entry *variant = series->variant;
    const struct gs_gpu *gpu = variant->gpu;
    const int64_t traits[] = {(intptr_t)gpu->name, gpu->sm_count, gpu->clock_khz,
                              gpu->memory_clock_khz,
                              variant->library ? (intptr_t)variant->library->version : 0};
    struct gs_variant values = variant->values;
    values.library = values.gpu = 0;
    struct gs_key key = gs_key_of(GS_KEY(0, 0), traits, sizeof traits);
    key = gs_key_of(key, &values, sizeof values);
    return gs_key_of_text(key, gs_precision_name(gs_series_precision(series)));
}

void gs_peer_groups_add(struct gs_peer_groups *groups, struct gs_key key,
                        const struct gs_series *series)
{
    struct gs_pool *pool = &groups->by_key.pool;
    void **slot = gs_map_slot(&groups->by_key, key);
    if (!*slot) {
        struct gs_peer_group *added = *slot = GS_NEW(pool, struct gs_peer_group, 1);
        added->by_events = series->totals.kernel_ns.count == 0;
        LL_PREPEND(groups->list, added);
    }
    struct gs_peer_group *group = *slot;
    slot = gs_map_slot(&groups->by_key, GS_KEY(group, series->variant->gpu->uuid));
    if (!*slot) {
        struct gs_peer *added = *slot = GS_NEW(pool, struct gs_peer, 1);
        added->first = series;
        LL_PREPEND(group->members, added);
        group->count++;
    }
    struct gs_peer *member = *slot;
    struct gs_blame *link = GS_NEW(pool, struct gs_blame, 1);
    link->series = series;
    LL_PREPEND(member->series, link);
    if (!gs_totals_merge(&member->totals, &series->totals))
        gs_allocated(NULL);
}

void gs_peer_groups_clear(struct gs_peer_groups *groups)
{
    GS_EACH (group, groups->list)
        GS_EACH (member, group->members)
            gs_totals_clear(&member->totals);
    gs_map_clear(&groups->by_key);
}

const char *gs_gpu_text(struct gs_pool *pool, const struct gs_series *series)
{
    const struct gs_gpu *gpu = series->variant->gpu;
    return gs_format(pool, "GPU %" PRId64 " of %s", gpu->ordinal,
                     gs_one_line(pool, series->process->host));
}
