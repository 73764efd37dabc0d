#include "shim/stack/site.h"

#include <stdlib.h>
#include <xxhash.h>

#include "shim/base/hot_path.h"
#include "shim/base/table.h"
#include "shim/output/output.h"
#include "shim/stack/python.h"

enum { SHALLOW = 8, UNKNOWN_SITE = -1 };

/* Many stacks may read the same: those that differ only in a library's Python frames. */
static struct gs_table by_stack = {.bits = 17}, by_text = {.bits = 14};

static uint32_t describe(json_t *frames, enum gs_site_need need)
{
    static const double room[] = {
        [GS_SITE_PLAIN] = 0.75, [GS_SITE_CHECKED] = 1, [GS_SITE_FAILED] = GS_RESERVE};
    char *text = json_dumps(frames, JSON_COMPACT);
    uint64_t hash = text ? XXH3_64bits(text, strlen(text)) : 0;
    free(text);
    gs_output_lock();
    uint32_t number = (uint32_t)gs_table_get(&by_text, hash);
    if (!number && gs_output_fullness() < room[need] &&
        gs_table_put(&by_text, hash, by_text.used + 1)) {
        number = (uint32_t)by_text.used;
        json_t *keys = json_pack("{si}", "site", number);
        json_object_update(keys, frames);
        gs_output_add(GS_RECORD_site, keys);
    }
    if (!number)
        gs_trace_notice("folded", "there were too many call sites: later ones are not named");
    gs_output_unlock();
    return number;
}

static uint64_t hash_stack(struct gs_native_frame caller, enum gs_site_need need, uint64_t python)
{
    int depth = need == GS_SITE_PLAIN || python ? SHALLOW : GS_MOST_FRAMES;
    uint64_t native = gs_native_stack_hash(caller, depth);
    return native ? gs_mix(native + need, python) : 0;
}

static GS_RARE uint32_t take(struct gs_native_frame caller, enum gs_site_need need, uint64_t python)
{
    const char *routine;
    json_t *native = gs_native_stack_take(caller, &routine);
    while (python && json_array_size(native) > SHALLOW) /* the rest is the interpreter */
        json_array_remove(native, SHALLOW);
    json_t *frames =
        json_pack("{so so* so* ss*}", "native", native, "python", gs_python_stack_take(), "routine",
                  routine ? gs_text_to_json(routine) : NULL, "tuner", gs_python_tuner());
    uint32_t number = describe(frames, need);
    json_decref(frames);
    gs_table_put(&by_stack, hash_stack(caller, need, python),
                 number ? number : (uintptr_t)UNKNOWN_SITE);
    return number;
}

uint32_t gs_site_of(struct gs_native_frame caller, enum gs_site_need need)
{
    uint64_t python = gs_python_stack_hash();
    uint64_t hash = hash_stack(caller, need, python);
    uintptr_t number = hash ? gs_table_get(&by_stack, hash) : 0;
    if (number)
        return number == (uintptr_t)UNKNOWN_SITE ? 0 : (uint32_t)number;
    return gs_table_is_full(&by_stack) ? 0 : take(caller, need, python);
}

void gs_sites_forget(void)
{
    gs_table_clear(&by_stack);
    gs_table_clear(&by_text);
}
