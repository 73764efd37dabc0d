#include "analyzer/render/json.h"
#include "analyzer/diff/diff.h"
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

static json_t *change_json(const void *thing, const void *context)
{
    (void)context;
    const struct gs_change *change = thing;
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
    json_t *object =
        json_pack("{ss ss so? so? so}", "id", (new ? new : old)->id, "label", label.whole, "old",
                  problem_sums(old), "new", problem_sums(new), "changes", changes);
    struct gs_attribution attribution = {0};
    gs_change_attribute(change, &attribution);
    gs_json_put_layers(object, &attribution);
    gs_attribution_clear(&attribution);
    return object;
}

static json_t *fated_json(const void *thing, const void *context)
{
    const struct gs_fated *fated = thing;
    json_t *finding = gs_finding_json(fated->finding, context);
    json_object_update_new(
        finding, json_pack("{ss ss?}", "fate", gs_fate_names[fated->fate], "note", fated->note));
    return finding;
}

static json_t *model_sums(const struct gs_model *model)
{
    return sums_json(model->calls, model->failed, model->checked, model->time);
}

static json_t *parting_json(const struct gs_parting *parting)
{
#define NAME(name) #name,
    static const char *const names[] = {GS_OPERAND_HASHES(NAME)};
    if (!parting->finding)
        return NULL;
    json_t *object = gs_finding_json(parting->finding, NULL), *operands = json_array();
    for (size_t i = 0; i < GS_COUNT(names); i++)
        if (parting->operands >> i & 1)
            json_array_append_new(operands, json_string(names[i]));
    json_object_update_new(
        object, json_pack("{ss so so? sb so}", "cause", parting->cause, "operands", operands,
                          "difference", json_real(parting->distance), "rounding", !parting->is_real,
                          "call", gs_count_json(parting->call + 1)));
    return object;
}

static json_t *agreement_json(const struct gs_agreement *it)
{
    if (!it->recorded[GS_BEFORE] || !it->recorded[GS_AFTER])
        return NULL;
    return json_pack("{so so so so so so so}", "compared", gs_count_json(it->compared), "different",
                     gs_count_json(it->different), "first_rows", gs_count_json(it->in_part),
                     "only_old", gs_count_json(it->alone[GS_BEFORE]), "only_new",
                     gs_count_json(it->alone[GS_AFTER]), "lacking_old",
                     gs_count_json(it->lacking[GS_BEFORE]), "lacking_new",
                     gs_count_json(it->lacking[GS_AFTER]));
}

static void add_changes(struct gs_document *document, const char *key,
                        const struct gs_change *changes)
{
    gs_document_add_list(document, key, change_json);
    GS_EACH (change, changes)
        gs_document_add_item(document, change);
}

void gs_diff_print_json(FILE *out, const struct gs_diff *diff)
{
    const struct gs_model *old = &diff->sides[GS_BEFORE].model, *new = &diff->sides[GS_AFTER].model;
    json_t *compared =
        json_pack("{so so so}", "problems", gs_count_json(diff->shared), "times",
                  gs_count_json(diff->timed), "errors", gs_count_json(diff->measured));
    struct gs_document document = {0};
    document.head = json_pack(
        "{si ss so? so so so so}", "format", DIFF_FORMAT, "gemmscope", GS_VERSION, "filter",
        new->filter ? gs_text_to_json(new->filter) : NULL, "old", model_sums(old), "new",
        model_sums(new), "setting", names_json(diff->setting), "compared", compared);
    json_object_update_new(
        document.head, json_pack("{so? so? so?}", "fingerprints", agreement_json(&diff->agreement),
                                 "divergence", parting_json(&diff->agreement.first), "real_change",
                                 parting_json(&diff->agreement.first_real)));
    gs_document_add_list(&document, "findings", fated_json);
    for (int fate = 0; fate < GS_FATE_COUNT; fate++)
        GS_EACH (fated, diff->findings[fate])
            gs_document_add_item(&document, fated);
    add_changes(&document, "changed", diff->changed);
    add_changes(&document, "came", diff->came);
    add_changes(&document, "went", diff->went);
    gs_document_print(out, &document);
    gs_document_clear(&document);
}
