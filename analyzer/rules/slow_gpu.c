/* A GPU that is slower than its peers on the same problems. */
#include <utlist.h>

#include "analyzer/cublas/peers.h"
#include "analyzer/model/significance.h"
#include "analyzer/rules/rules.h"
#include "analyzer/util/text.h"

/* Healthy GPUs of one model differ by up to a tenth under a power limit. */
static const double MARGIN = 0.2, LEAST_SHARE_LOST = 0.02;

/* One GPU over all problems. */
struct device {
    double total_ns, lost_ns, worst_lost_ns;
    size_t compared, slower;
    const char *worst;
    struct gs_blame *slow_series;
    struct device *next;
};

struct devices {
    struct device *list;
    struct gs_map by_uuid;
};

static struct device *device_of(struct devices *devices, const struct gs_series *series)
{
    void **slot = gs_map_slot(&devices->by_uuid, GS_KEY(series->variant->gpu->uuid, 0));
    if (!*slot) {
        struct device *added = *slot = GS_NEW(&devices->by_uuid.pool, struct device, 1);
        LL_PREPEND(devices->list, added);
    }
    return *slot;
}

static void note_slower(struct devices *devices, const struct gs_peer *member, uint64_t usual_ns,
                        size_t peers)
{
    struct gs_pool *pool = &devices->by_uuid.pool;
    struct device *device = device_of(devices, member->first);
    double lost = (double)(member->median_ns - usual_ns) * (double)member->totals.calls;
    device->slower++;
    device->lost_ns += lost;
    GS_EACH (link, member->series) {
        struct gs_blame *copy = GS_NEW(pool, struct gs_blame, 1);
        copy->series = link->series;
        LL_PREPEND(device->slow_series, copy);
    }
    if (lost <= device->worst_lost_ns)
        return;
    device->worst_lost_ns = lost;
    device->worst =
        gs_format(pool, "Problem %s takes %s there and %s on its %s: %.2f times as long.",
                  member->first->problem->id, gs_duration((double)member->median_ns).text,
                  gs_duration((double)usual_ns).text, peers > 1 ? "peers" : "peer",
                  (double)member->median_ns / (double)usual_ns);
}

static int compare_medians(const struct gs_peer *left, const struct gs_peer *right)
{
    return GS_COMPARE(left->median_ns, right->median_ns);
}

/* The yardstick is the times of the GPUs around the middle: neither one fast GPU nor several slow
   ones move it. */
static void judge_times(struct devices *devices, struct gs_peer_group *group)
{
    size_t count = 0, index = 0;
    GS_EACH (member, group->members) {
        const struct gs_histogram *times = gs_totals_times(&member->totals);
        member->median_ns =
            times->count >= GS_ENOUGH_TIMES ? gs_histogram_quantile(times, 0.5) : UINT64_MAX;
        count += times->count >= GS_ENOUGH_TIMES;
    }
    if (count < 2)
        return;
    LL_SORT(group->members, compare_medians);
    struct gs_histogram usual = {0};
    for (struct gs_peer *member = group->members; index < count; member = member->next, index++) {
        const struct gs_histogram *times = gs_totals_times(&member->totals);
        device_of(devices, member->first)->compared++;
        if (index > (count - 1) / 2) {
            if (gs_clearly_slower(times, &usual, MARGIN, group->by_events))
                note_slower(devices, member, gs_histogram_quantile(&usual, 0.5), count - 1);
        } else if (index >= (count + 1) / 4 && !gs_histogram_merge(&usual, times)) {
            gs_allocated(NULL);
        }
    }
    gs_histogram_clear(&usual);
}

static void report_slow(struct gs_findings *findings, const struct device *device)
{
    struct gs_pool *pool = &findings->pool;
    const struct gs_series *first = device->slow_series->series;
    const struct gs_gpu *gpu = first->variant->gpu;
    struct gs_finding *finding =
        gs_finding_add_about(findings, GS_SLOW, "slow-gpu", NULL, gpu->uuid);
    GS_EACH (link, device->slow_series)
        gs_finding_blame(findings, finding, link->series);
    finding->gpu = gpu->uuid;
    finding->weight = device->lost_ns;
    finding->title = gs_format(pool, "%s is slower than its peers", gs_gpu_text(pool, first));
    finding->detail = gs_format(
        pool,
        "%s It is slower in %s of %s with GPUs of the same model, which cost it %s. It is %s.",
        device->worst, gs_count(device->slower).text,
        gs_counted(device->compared, "comparison").text, gs_duration(device->lost_ns).text,
        gs_one_line(pool, gpu->uuid));
    finding->fix = "See whether it is throttled (nvidia-smi -q -d PERFORMANCE,POWER,TEMPERATURE), "
                   "and whether other processes or streams use it at the same time.";
}

static bool spans_gpus(const struct gs_problem_entry *problem)
{
    const char *uuid = NULL;
    GS_EACH (series, problem->series) {
        if (gs_can_have_peers(series) && uuid && uuid != series->variant->gpu->uuid)
            return true;
        uuid = gs_can_have_peers(series) ? series->variant->gpu->uuid : uuid;
    }
    return false;
}

/* Another kernel is the library's choice, not the GPU's fault. */
static struct gs_key with_kernels(struct gs_key key, const struct gs_series *series)
{
    uintptr_t traits[] = {UINTPTR_MAX, 0, series->totals.kernel_ns.count == 0};
    GS_EACH (use, series->kernels) {
        traits[0] = GS_MIN(traits[0], (uintptr_t)use->kernel);
        traits[1] = GS_MAX(traits[1], (uintptr_t)use->kernel);
    }
    return gs_key_of(key, traits, sizeof traits);
}

void gs_rule_slow_gpu(const struct gs_model *model, struct gs_findings *findings)
{
    struct devices devices = {0};
    GS_EACH (problem, model->problems) {
        struct gs_peer_groups groups = {0};
        bool compares = spans_gpus(problem);
        GS_EACH_WHOLE (series, problem) {
            if (!gs_can_have_peers(series) || gs_series_is_trial(series))
                continue;
            device_of(&devices, series)->total_ns += series->time.total_ns;
            if (compares && gs_totals_times(&series->totals)->count > 0)
                gs_peer_groups_add(&groups, with_kernels(gs_likeness(series), series), series);
        }
        GS_EACH (group, groups.list)
            judge_times(&devices, group);
        gs_peer_groups_clear(&groups);
    }
    GS_EACH (device, devices.list)
        if (device->slower && device->lost_ns >= device->total_ns * LEAST_SHARE_LOST)
            report_slow(findings, device);
    gs_map_clear(&devices.by_uuid);
}
