#include "analyzer/speed/setup.h"

#include <inttypes.h>
#include <stdlib.h>

#include "analyzer/cublas/peaks.h"
#include "analyzer/cublas/precision.h"
#include "analyzer/cublas/replays.h"
#include "core/fix/remedies.h"

/* A graph's loop is queued whole before it is timed, and a queue holds about a thousand. */
enum { LONGEST_LOOP = 4096, LONGEST_QUEUED_LOOP = 256 };
static const double SMALL_FLOPS = 2e9, SMALL_BYTES = 16e6, LEAST_EVENT_NS = 40e3;

struct loop {
    const struct gs_series *series;
    const json_t *record;
    uint64_t calls; /* of the problem at the site */
};

static bool has_ended(const json_t *record)
{
    return gs_flag_at(record, "ended");
}

static struct gs_key site_key(const struct gs_series *series)
{
    return gs_key_of(GS_KEY(series->problem, series->site), &series->process, sizeof(void *));
}

static void add_loop_records(struct gs_loops *loops, const struct gs_series *series)
{
    size_t i;
    const json_t *record;
    json_array_foreach(gs_records_of(series->records, GS_RECORD_walk), i, record)
    {
        struct loop *loop = GS_MAP_OBJECT(&loops->by_site, site_key(series), struct loop);
        if (!loop->record || (has_ended(record) && (!has_ended(loop->record) ||
                                                    gs_integer_at(record, "calls") >
                                                        gs_integer_at(loop->record, "calls"))))
            *loop = (struct loop){series, record, 0};
    }
}

struct gs_loops gs_loops_of(const struct gs_model *model)
{
    struct gs_loops loops = {0};
    GS_EACH (problem, model->problems) {
        if (problem->values.d.batch_count != 1 ||
            gs_problem_flops(&problem->values) > SMALL_FLOPS ||
            gs_problem_bytes(&problem->values) > SMALL_BYTES)
            continue;
        GS_EACH_WHOLE (series, problem)
            add_loop_records(&loops, series);
        GS_EACH_WHOLE (series, problem) {
            struct loop *loop = gs_map_get(&loops.by_site, site_key(series));
            if (loop && series->status == GS_STATUS_SUCCESS)
                loop->calls += series->totals.calls;
        }
    }
    return loops;
}

void gs_loops_clear(struct gs_loops *loops)
{
    gs_map_clear(&loops->by_site);
}

/* Not empty, and small enough that no change overflows. */
static bool is_plain(const struct gs_problem *problem, enum gs_pointer matrix)
{
    const struct gs_layout *it = gs_layout_of(problem, matrix);
    return gs_layout_check(problem, matrix) <= GS_LAYOUT_SHORT_LD && it->rows && it->cols &&
           it->batch_count && GS_MAX(it->rows, it->cols) <= INT32_MAX &&
           fmax((double)it->ld, fabs((double)it->strided_batch_offset)) < GS_MOST_ELEMENTS;
}

bool gs_has_setup(const struct gs_series *series)
{
    const struct gs_problem *problem = &series->problem->values;
    const struct gs_api *api = &gs_apis[problem->api];
    return series->status == GS_STATUS_SUCCESS && series->totals.calls > 0 &&
           gs_series_is_own(series) && !series->fix && api->kind == GS_KIND_PRODUCT &&
           !(api->traits & (GS_TRAIT_OPAQUE | GS_TRAIT_GROUPED)) && !problem->modes.folded &&
           gs_problem_is_understood(problem) && is_plain(problem, GS_A) &&
           is_plain(problem, GS_B) && is_plain(problem, GS_D) &&
           !gs_records_of(series->records, GS_RECORD_misuse);
}

static int64_t batched_api(const struct gs_api *api)
{
    char name[96];
    const char *suffix = strstr(api->name, "Ex");
    int stem = (int)(suffix ? (size_t)(suffix - api->name) : strcspn(api->name, "_"));
    snprintf(name, sizeof name, "%.*sStridedBatched%s", stem, api->name, suffix ? "Ex" : "");
    int found = gs_api_find(name);
    return api->traits & GS_TRAIT_LT ? api - gs_apis
           : found >= 0              ? found
                                     : GS_API_cublasGemmStridedBatchedEx;
}

void gs_setup_make_loop(struct gs_setup *setup, int64_t calls, const int64_t steps[GS_MATRICES])
{
    struct gs_problem *problem = &setup->call.problem;
    struct gs_layout *layouts[] = {&problem->a, &problem->b, &problem->c, &problem->d};
    for (int matrix = 0; matrix < GS_MATRICES; matrix++) {
        if (layouts[matrix]->type == GS_TYPE_UNSET)
            continue;
        layouts[matrix]->batch_count = calls;
        layouts[matrix]->strided_batch_offset = steps[matrix];
    }
    setup->loop = calls;
    setup->single_api = problem->api;
    problem->api = batched_api(&gs_apis[problem->api]);
}

static void add_loop(struct gs_setup *setup, const struct loop *loop)
{
    const struct gs_totals *totals = &loop->series->totals;
    bool paced = totals->replayed <= totals->calls / 2;
    int64_t calls = has_ended(loop->record) ? gs_integer_at(loop->record, "calls")
                                            : (int64_t)GS_MIN(loop->calls, LONGEST_LOOP);
    int64_t steps[GS_MATRICES];
    for (int matrix = 0; matrix < GS_MATRICES; matrix++) {
        int64_t bytes =
            gs_integer_at(json_object_get(loop->record, "steps"), gs_pointer_names[matrix]);
        int bits = gs_type_bits(gs_layout_of(&setup->call.problem, matrix)->type);
        if (bytes > INT32_MAX || bytes < -INT32_MAX)
            return;
        /* A batch runs in no order, so a loop that goes down is one that goes up. */
        steps[matrix] = bits ? llabs(bytes) * 8 / bits : 0;
    }
    if (calls < 2)
        return;
    gs_setup_make_loop(setup, GS_MIN(calls, paced ? LONGEST_LOOP : LONGEST_QUEUED_LOOP), steps);
    setup->paced_by_host = paced;
}

/* Replay does not have the program's environment, so what that did goes into the call. */
static void add_environment(struct gs_call *call, const struct gs_series *series)
{
    enum gs_switch tf32 = gs_series_environment(series).tf32;
    if (tf32 == GS_SWITCH_OFF || tf32 == GS_SWITCH_ON)
        gs_edit_apply(GS_EDIT(TF32, .value = tf32 == GS_SWITCH_ON), call);
    gs_apply_workspace_config(call,
                              gs_process_variable(series->process, "CUBLAS_WORKSPACE_CONFIG"));
}

static void add_places(struct gs_setup *setup, const struct gs_series *series)
{
    const json_t *placement =
        json_array_get(gs_records_of(series->records, GS_RECORD_placement), 0);
    for (int matrix = 0; placement && matrix < GS_MATRICES; matrix++)
        setup->places[matrix] = gs_name_index(gs_text_at(placement, gs_pointer_names[matrix]),
                                              gs_place_names, GS_PLACE_COUNT, GS_PLACE_device);
}

struct gs_setup gs_setup_of(const struct gs_series *series, const struct gs_loops *loops)
{
    const struct loop *loop = gs_map_get(&loops->by_site, site_key(series));
    series = loop ? loop->series : series;
    struct gs_setup setup = {.call = gs_series_call(series), .loop = 1, .single_api = -1};
    add_environment(&setup.call, series);
    add_places(&setup, series);
    if (loop)
        add_loop(&setup, loop);
    return setup;
}

bool gs_setup_equal(const struct gs_setup *left, const struct gs_setup *right)
{
    return gs_problem_equal(&left->call.problem, &right->call.problem) &&
           memcmp(&left->call.variant, &right->call.variant, sizeof left->call.variant) == 0 &&
           memcmp(left->places, right->places, sizeof left->places) == 0 &&
           left->single_api == right->single_api && left->answer == right->answer;
}

struct gs_word gs_setup_key(const struct gs_series *series, const struct gs_loops *loops)
{
    const struct loop *loop = gs_map_get(&loops->by_site, site_key(series));
    struct gs_setup setup = gs_setup_of(series, loops);
    const enum gs_place *places = setup.places;
    struct gs_word key;
    snprintf(key.text, sizeof key.text, "%.16s-%d%d%d%d-%" PRId64,
             gs_replay_key(loop ? loop->series : series).text, places[0] % 10, places[1] % 10,
             places[2] % 10, places[3] % 10, setup.loop);
    return key;
}

double gs_traced_ns(const struct gs_series *series)
{
    double ns = (double)gs_histogram_quantile(gs_totals_times(&series->totals), 0.5);
    if (ns == 0 && series->totals.calls > 0 && !series->time.by_events)
        return series->time.total_ns / (double)series->totals.calls;
    return series->totals.kernel_ns.count || ns >= LEAST_EVENT_NS ? ns : 0;
}
