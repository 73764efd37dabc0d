#include "shim/timing/launch_classes.h"

#include "shim/base/hot_path.h"
#include "shim/base/table.h"
#include "shim/output/output.h"

enum { MOST_CLASSES = 12000 };

/* Past the limit, kernels share the first class and graphs the second. */
static struct gs_launch_class classes[MOST_CLASSES];
static _Atomic size_t class_count = 2;
static struct gs_table by_key = {.bits = 14};

static GS_RARE struct gs_launch_class *make(uint64_t key, bool is_graph)
{
    size_t place = class_count < MOST_CLASSES ? class_count++ : MOST_CLASSES;
    if (place < MOST_CLASSES && gs_table_put(&by_key, key, (uintptr_t)&classes[place]))
        return &classes[place];
    if (!classes[is_graph].kernel)
        gs_trace_notice("folded", "only the first %d kinds of other launches are timed apart",
                        MOST_CLASSES);
    classes[is_graph].kernel = is_graph ? &gs_all_graphs : gs_kernel_named(NULL);
    return &classes[is_graph];
}

struct gs_launch_class *gs_launch_class_of(const void *function_or_graph, uint64_t blocks)
{
    int dropped = GS_MAX(61 - __builtin_clzll(blocks | 1), 0); /* all but three bits */
    uint64_t key = gs_mix(gs_mix(0, (uintptr_t)function_or_graph), blocks >> dropped << dropped);
    struct gs_launch_class *class = (void *)gs_table_get(&by_key, key);
    return class ? class : make(key, blocks == 0);
}

void gs_launch_class_renew(const void *graph, bool is_new)
{
    struct gs_launch_class *class = gs_launch_class_of(graph, 0);
    gs_schedule_hasten(&class->schedule, is_new ? 0 : 16);
    if (is_new)
        class->weight = 0;
}

/* A sample may hold another process's time slice, so one that stands far out is cut down. */
void gs_launch_class_add_sample(struct gs_launch_class *class, uint64_t ns)
{
    size_t earlier = class->weight++, count = 1 + GS_MIN(earlier, GS_COUNT(class->latest_ns) - 1);
    uint64_t sum = 0, most = 0, second = 0;
    class->latest_ns[earlier % GS_COUNT(class->latest_ns)] = ns;
    for (size_t i = 0; i < count; i++) {
        sum += class->latest_ns[i];
        second = GS_MAX(second, GS_MIN(most, class->latest_ns[i]));
        most = GS_MAX(most, class->latest_ns[i]);
    }
    class->mean_ns = (second && most > 4 * second ? sum - most + 4 * second : sum) / count;
}

void gs_launch_classes_collect(void)
{
    gs_output_lock();
    for (size_t i = 0; i < GS_MIN(class_count, MOST_CLASSES); i++) {
        struct gs_launch_class *class = &classes[i];
        uint64_t count = class->schedule.count, timed = class->weight ? count : class->timed;
        if (!class->kernel || (count == class->counted && timed == class->timed))
            continue;
        struct gs_kernel_totals *totals = gs_kernel_pending(class->kernel);
        totals->launches += count - class->counted;
        totals->timed += timed - class->timed;
        totals->outside_ns += (timed - class->timed) * class->mean_ns;
        class->counted = count, class->timed = timed;
    }
    gs_output_unlock();
}
