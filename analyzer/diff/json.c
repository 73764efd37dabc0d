#include "analyzer/diff/diff.h"
#include "analyzer/render/walk.h"
#include "core/call/label.h"

enum { DIFF_FORMAT = 1 };

static json_t *sums_json(uint64_t calls, uint64_t failed, uint64_t checked, struct gs_time time)
{
    return json_pack("{so so so so?}", "calls", gs_count_json(calls), "failed",
                     gs_count_json(failed), "checked", gs_count_json(checked), "total_ns",
                     gs_whole_json(time.total_ns));
}

static json_t *problem_sums(const struct gs_problem_entry *problem)
{
    return problem ? sums_json(problem->totals.calls, problem->failed,
                               gs_totals_checked(&problem->totals), problem->time)
                   : NULL;
}

static json_t *names_json(const struct gs_name_change *changes)
{
    json_t *object = json_object();
    GS_EACH (change, changes) {
        json_t *lists[GS_SIDES] = {json_array(), json_array()};
        for (int side = 0; side < GS_SIDES; side++)
            GS_EACH (name, change->names[side])
                json_array_append_new(lists[side], gs_text_to_json(name->text));
        json_object_set_new(object, change->what,
                            json_pack("{so so}", "old", lists[0], "new", lists[1]));
    }
    return object;
}

static json_t *change_json(const struct gs_change *change)
{
    const struct gs_problem_entry *old = change->problem[GS_BEFORE],
                                  *new = change->problem[GS_AFTER];
    struct gs_label label;
    gs_problem_label(&(new ? new : old)->values, &label);
    json_t *changes = names_json(change->names);
    if (change->median_ns[GS_AFTER])
        json_object_set_new(changes, change->by_events ? "event_ns" : "gpu_ns",
                            json_pack("{so so}", "old", gs_count_json(change->median_ns[GS_BEFORE]),
                                      "new", gs_count_json(change->median_ns[GS_AFTER])));
    if (change->error[GS_AFTER] > 0)
        json_object_set_new(
            changes, "error",
            json_pack("{sf sf}", "old", change->error[GS_BEFORE], "new", change->error[GS_AFTER]));
    return json_pack("{ss ss so? so? so}", "id", (new ? new : old)->id, "label", label.whole, "old",
                     problem_sums(old), "new", problem_sums(new), "changes", changes);
}

static void walk(const void *subject, struct gs_report_sink *sink)
{
    const struct gs_diff *diff = subject;
    const char *filter = diff->sides[GS_AFTER].model.filter;
    gs_sink_key(sink, "format", json_integer(DIFF_FORMAT));
    gs_sink_key(sink, "gemmscope", json_string(GS_VERSION));
    gs_sink_key(sink, "filter", filter ? gs_text_to_json(filter) : json_null());
    for (int side = 0; side < GS_SIDES; side++) {
        const struct gs_model *model = &diff->sides[side].model;
        gs_sink_key(sink, side == GS_BEFORE ? "old" : "new",
                    sums_json(model->calls, model->failed, model->checked, model->time));
    }
    gs_sink_key(sink, "setting", names_json(diff->setting));
    gs_sink_key(sink, "compared",
                json_pack("{so so so}", "problems", gs_count_json(diff->shared), "times",
                          gs_count_json(diff->timed), "errors", gs_count_json(diff->measured)));
    gs_sink_key(sink, "findings", json_array());
    for (int fate = 0; fate < GS_FATE_COUNT; fate++) {
        GS_EACH (fated, diff->findings[fate]) {
            json_t *finding = gs_finding_json(fated->finding);
            json_object_set_new(finding, "fate", json_string(gs_fate_names[fate]));
            json_object_set_new(finding, "note",
                                fated->note ? json_string(fated->note) : json_null());
            gs_sink_item(sink, finding);
        }
    }
    const struct {
        const char *key;
        const struct gs_change *changes;
    } lists[] = {{"changed", diff->changed}, {"came", diff->came}, {"went", diff->went}};
    for (size_t i = 0; i < GS_COUNT(lists); i++) {
        gs_sink_key(sink, lists[i].key, json_array());
        GS_EACH (change, lists[i].changes)
            gs_sink_item(sink, change_json(change));
    }
}

void gs_diff_print_json(FILE *out, const struct gs_diff *diff)
{
    gs_json_print(out, walk, diff);
}
