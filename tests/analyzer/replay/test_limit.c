/* Replay's time limit, with a clock that only the mock's calls move. */
#include <math.h>

#include "analyzer/cublas/replays.h"
#include "analyzer/model/finish.h"
#include "analyzer/replay/replay.h"
#include "tests/support/cmocka.h"

enum { PROBLEMS = 20 };

static double now;
static int64_t endless_size;

double __wrap_gs_seconds_now(void)
{
    return now;
}

bool __wrap_gs_worker_start(struct gs_worker *worker)
{
    worker->info = (struct gs_worker_info){.platform = {130100, 90, 0}, .gpu_name = "GPU"};
    return true;
}

/* A check takes two seconds, and each problem has two. */
struct gs_trial_result __wrap_gs_worker_try(struct gs_worker *worker, const struct gs_trial *trial)
{
    bool endless = gs_problem_shape(&trial->call.problem).m == endless_size;
    now = fmin(endless ? INFINITY : now + 2, worker->deadline);
    return (struct gs_trial_result){.ending = gs_worker_is_late(worker) ? GS_FAULTED : GS_RAN,
                                    .verdict.outcome = GS_OUTCOME_fine};
}

struct gs_timings __wrap_gs_worker_time(struct gs_worker *worker,
                                        const struct gs_benchmark *benchmark)
{
    (void)worker, (void)benchmark;
    return (struct gs_timings){0};
}

/* Squares from 1 to PROBLEMS, each a family of its own. The largest costs most. */
static int make_analysis(void **state)
{
    struct gs_analysis *analysis = *state = calloc(1, sizeof *analysis);
    struct gs_model *model = &analysis->model;
    struct gs_process *process = gs_model_add_process(model, NULL, "");
    for (int64_t size = 1; size <= PROBLEMS; size++) {
        struct gs_problem values = gs_default_call.problem;
        values.api = GS_API_cublasGemmEx;
        values.desc.compute_type = GS_COMPUTE_32F;
        values.desc.scale_type = values.a.type = values.b.type = values.c.type = GS_R_32F;
        values.desc.sm_count_target = size;
        gs_problem_set_shape(&values, &(struct gs_group){GS_OP_N, GS_OP_N, size, size, size, size,
                                                         size, size, 1, true});
        struct gs_variant_entry *variant = GS_NEW(&model->pool, struct gs_variant_entry, 1);
        variant->values = gs_default_call.variant;
        variant->problem = gs_model_problem(model, &values);
        struct gs_series *series = GS_NEW(&model->pool, struct gs_series, 1);
        *series = (struct gs_series){
            .variant = variant, .process = process, .totals.calls = (uint64_t)size};
        gs_model_add_series(model, series);
    }
    gs_model_finish(model);
    endless_size = 0;
    return 0;
}

static int free_analysis(void **state)
{
    gs_analysis_clear(*state);
    free(*state);
    return 0;
}

/* A letter for each problem's outcome, the costliest first. */
static const char *replay(struct gs_analysis *analysis, double limit)
{
    static char outcomes[PROBLEMS + 1];
    now = 1000;
    assert_true(gs_replay(analysis, &(struct gs_replay_options){.limit = limit}));
    assert_true(now < 1000 + (limit > 0 ? limit : 60));
    struct gs_replays replays = gs_replays_of(&analysis->model, GS_RECORD_replay);
    char *next = outcomes;
    GS_EACH (problem, analysis->model.problems) {
        const json_t *record = gs_replay_of(&replays, problem->series);
        *next++ = *(record ? gs_text_at(record, "outcome") : "-");
    }
    gs_replays_clear(&replays);
    return outcomes;
}

static void it_ends_within_a_minute_and_the_next_goes_on(void **state)
{
    assert_string_equal(replay(*state, 0), "rrrrrrrrrrrrr-------");
    assert_string_equal(replay(*state, 10), "rrrrrrrrrrrrrrr-----");
    assert_string_equal(replay(*state, 0), "rrrrrrrrrrrrrrrrrrrr");
}

static void a_call_that_takes_all_the_time_is_no_fault_and_holds_up_no_later_replay(void **state)
{
    endless_size = PROBLEMS - 10;
    assert_string_equal(replay(*state, 0), "rrrrrrrrrr----------");
    assert_string_equal(replay(*state, 0), "rrrrrrrrrrn---------");
    assert_string_equal(replay(*state, 0), "rrrrrrrrrrnrrrrrrrrr");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(it_ends_within_a_minute_and_the_next_goes_on, make_analysis,
                                        free_analysis),
        cmocka_unit_test_setup_teardown(
            a_call_that_takes_all_the_time_is_no_fault_and_holds_up_no_later_replay, make_analysis,
            free_analysis),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
