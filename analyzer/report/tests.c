#include "analyzer/report/tests.h"

#include <utlist.h>

#include "analyzer/model/finish.h"
#include "analyzer/util/messages.h"

void gs_keep_test(struct gs_model *model, const char *test)
{
    bool found = false;
    GS_EACH (problem, model->problems) {
        struct gs_series *kept = NULL, *series, *later;
        DL_FOREACH_SAFE (problem->series, series, later) {
            series->left_out = !series->where.test || strcmp(series->where.test, test) != 0;
            if (!series->left_out)
                DL_APPEND(kept, series);
        }
        problem->series = kept;
        found |= kept != NULL;
    }
    gs_model_finish(model);
    if (!found)
        gs_print_error("no call was made in the test %s", test);
}

static struct gs_key key_of(const char *test, const char *fault)
{
    return gs_key_of_text(gs_text_key(fault), test);
}

static bool is_expected(const struct gs_finding *finding, const struct gs_map *expected)
{
    bool is_nan = gs_finding_is_nan(finding);
    GS_EACH (blame, finding->blamed) {
        const struct gs_series *series = blame->series;
        if (!series || !series->where.test || (!is_nan && series->status == GS_STATUS_SUCCESS) ||
            !gs_map_get(expected, key_of(series->where.test, is_nan ? "nan" : "refusal")))
            return false;
    }
    return finding->blamed;
}

void gs_accept_expected(const struct gs_model *model, struct gs_findings *findings)
{
    struct gs_map expected = {0};
    GS_EACH (process, model->processes) {
        const json_t *records = gs_records_of(process->records, GS_RECORD_expected);
        for (size_t i = 0; i < json_array_size(records); i++) {
            const json_t *record = json_array_get(records, i);
            gs_map_add(&expected, key_of(gs_text_at(record, "test"), gs_text_at(record, "fault")));
        }
    }
    GS_EACH (finding, findings->list)
        finding->accepted |= finding->kind != GS_NOTICE && is_expected(finding, &expected);
    gs_map_clear(&expected);
}
