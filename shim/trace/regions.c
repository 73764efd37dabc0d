#include "shim/trace/regions.h"

#include <errno.h>
#include <stdio.h>
#include <xxhash.h>

#include "gemmscope.h"
#include "shim/base/host.h"
#include "shim/base/hot_path.h"
#include "shim/base/table.h"
#include "shim/output/output.h"

enum { MOST_DEPTH = 32, MOST_REGIONS = 1024 };

/* Regions deeper or longer than there is room for count as the one around them. */
struct nest {
    unsigned depth;
    size_t length[MOST_DEPTH + 1];
    uint64_t hash[MOST_DEPTH + 1];
    char path[512];
};

static _Thread_local void *storage;
static _Atomic int pauses;
static struct gs_table numbers = {.bits = 11};

void gemmscope_v1_region_begin(const char *name)
{
    int saved_errno = errno;
    struct nest *nest = gs_thread_storage(&storage, sizeof *nest);
    if (nest && ++nest->depth <= MOST_DEPTH) {
        size_t outer = nest->length[nest->depth - 1];
        snprintf(nest->path + outer, sizeof nest->path - outer, "%s%s", outer ? "/" : "",
                 name ? name : "");
        nest->length[nest->depth] = strlen(nest->path);
        nest->hash[nest->depth] = XXH3_64bits(nest->path, nest->length[nest->depth]);
    }
    errno = saved_errno;
}

void gemmscope_v1_region_end(void)
{
    struct nest *nest = storage;
    if (nest && nest->depth > 0 && --nest->depth < MOST_DEPTH)
        nest->path[nest->length[nest->depth]] = '\0';
}

void gemmscope_v1_pause(void)
{
    pauses++;
}

void gemmscope_v1_resume(void)
{
    int count = pauses;
    while (count > 0 && !atomic_compare_exchange_weak(&pauses, &count, count - 1))
        continue;
}

bool gs_is_paused(void)
{
    return atomic_load_explicit(&pauses, memory_order_relaxed) > 0;
}

GS_RARE void gs_pause_took_effect(void)
{
    gs_trace_notice("paused",
                    "the program paused recording; its calls meanwhile are not counted or checked");
}

static GS_RARE uint32_t describe(uint64_t hash, const char *path)
{
    gs_output_lock();
    uint32_t number = (uint32_t)gs_table_get(&numbers, hash);
    if (!number && numbers.used < MOST_REGIONS && gs_table_put(&numbers, hash, numbers.used + 1)) {
        number = (uint32_t)numbers.used;
        gs_output_add(GS_RECORD_region,
                      json_pack("{si so}", "region", number, "name", gs_text_to_json(path)));
    }
    if (number == MOST_REGIONS)
        gs_trace_notice("folded", "only the first %d regions are told apart", MOST_REGIONS);
    gs_output_unlock();
    return number;
}

uint32_t gs_region_current(void)
{
    const struct nest *nest = storage;
    if (!nest || !*nest->path)
        return 0;
    uint64_t hash = nest->hash[GS_MIN(nest->depth, MOST_DEPTH)];
    uint32_t number = (uint32_t)gs_table_get(&numbers, hash);
    return number || numbers.used == MOST_REGIONS ? number : describe(hash, nest->path);
}

void gs_regions_forget(void)
{
    gs_table_clear(&numbers);
}
