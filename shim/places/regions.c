#include "shim/places/regions.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <xxhash.h>

#include "gemmscope.h"
#include "shim/base/host.h"
#include "shim/base/hot_path.h"
#include "shim/base/table.h"
#include "shim/output/output.h"

enum { MOST_DEPTH = 32 };

/* Regions deeper or longer than there is room for count as the one around them. */
struct nest {
    unsigned depth;
    size_t length[MOST_DEPTH + 1];
    struct gs_open_step step;
    struct gs_region_path path;
};

_Atomic bool gs_places_matter;
static _Thread_local void *storage;
static _Atomic int pauses;

/* "step 7" and "step 8" are calls of one region. */
static struct gs_step_counter *counter_of(const char *name)
{
    static struct gs_table by_name = {.bits = 12};
    static struct gs_step_counter counters[1 << 12];
    static _Atomic size_t used;
    uint64_t key = 1;
    for (; *name; name++)
        key = isdigit((unsigned char)*name) ? key : gs_mix(key, (unsigned char)*name);
    if (!gs_table_get(&by_name, key) && !gs_table_is_full(&by_name))
        gs_table_put(&by_name, key, (uintptr_t)&counters[used++ % GS_COUNT(counters)]);
    return (void *)gs_table_get(&by_name, key);
}

static void settle(struct nest *nest)
{
    size_t length = nest->length[nest->depth];
    nest->path.text[length] = '\0';
    nest->path.hash = length ? XXH3_64bits(nest->path.text, length) : 0;
    nest->path.step = nest->depth ? nest->step.number : 0;
    gs_autograd_share_regions(&nest->path);
}

void gemmscope_v1_region_begin(const char *name)
{
    int saved_errno = errno;
    struct nest *nest = gs_thread_storage(&storage, sizeof *nest);
    if (!gs_places_matter)
        gs_places_matter = true;
    if (nest && ++nest->depth <= MOST_DEPTH) {
        char *text = nest->path.text;
        size_t outer = nest->length[nest->depth - 1];
        snprintf(text + outer, sizeof nest->path.text - outer, "%s%s", outer ? "/" : "",
                 name ? name : "");
        nest->length[nest->depth] = strlen(text);
        if (nest->depth == 1)
            nest->step = gs_step_begin(counter_of(text));
        settle(nest);
    }
    errno = saved_errno;
}

void gemmscope_v1_region_end(void)
{
    struct nest *nest = storage;
    if (!nest || nest->depth == 0 || --nest->depth >= MOST_DEPTH)
        return;
    if (nest->depth == 0)
        gs_step_end(&nest->step);
    settle(nest);
}

const struct gs_region_path *gs_regions_here(void)
{
    return storage ? &((struct nest *)storage)->path : NULL;
}

struct gs_open_step *gs_region_step(void)
{
    struct nest *nest = storage;
    return nest && nest->depth > 0 ? &nest->step : NULL;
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
