/* Replay's search for faster calls, with a mock whose times follow from the setup. */
#include "analyzer/replay/replay.h"
#include "tests/support/cmocka.h"

enum { ISSUE_NS = 9000 };

static double (*time_of)(const struct gs_candidate *candidate);
static double spread, head_start, luck; /* the last is that of a second copy's memory */
static int wrong_answer;

struct gs_timings __wrap_gs_worker_time(struct gs_worker *worker,
                                        const struct gs_benchmark *entered)
{
    (void)worker;
    struct gs_timings timings = {0};
    for (int i = 0; i < entered->count; i++) {
        double ns = time_of(&entered->candidates[i]) * (i > 0 ? 1 - head_start : 1);
        ns = entered->issuing ? ISSUE_NS : ns * (entered->candidates[i].setup.copy ? 1 + luck : 1);
        timings.timing[i] =
            (struct gs_timing){ns * (1 - spread), ns, ns * (1 + spread),
                               .algo.tile_id = 100 + entered->candidates[i].setup.answer};
    }
    return timings;
}

struct gs_trial_result __wrap_gs_worker_try(struct gs_worker *worker, const struct gs_trial *trial)
{
    (void)worker;
    bool wrong = wrong_answer && trial->answer == wrong_answer;
    bool tf32 = trial->call.problem.desc.compute_type == GS_COMPUTE_32F_FAST_TF32;
    return (struct gs_trial_result){
        .verdict = {.outcome = wrong ? GS_OUTCOME_wrong : GS_OUTCOME_fine,
                    .error = tf32 ? 3e-4 : 1e-7}};
}

/* Of a packed TN product whose traced calls took `traced_ns`. The gains pass through a record. */
static struct gs_tuning tune(int64_t type, struct gs_shape shape, uint64_t traced_ns)
{
    struct gs_problem_entry problem = {.values = gs_default_call.problem};
    struct gs_problem *values = &problem.values;
    values->api = GS_API_cublasGemmEx;
    values->desc.compute_type = GS_COMPUTE_32F;
    values->desc.scale_type = GS_R_32F;
    values->a.type = values->b.type = values->c.type = type;
    gs_problem_set_shape(values, &(struct gs_group){GS_OP_T, GS_OP_N, shape.m, shape.n, shape.k,
                                                    shape.k, shape.k, shape.m, 1, true});
    struct gs_variant_entry variant = {gs_default_call.variant, &problem,
                                       .gpu = &(struct gs_gpu){.name = "GPU"}};
    variant.values.workspace_bytes = -1;
    struct gs_series series = {&problem, &variant, &(struct gs_process){0}, .totals.calls = 1};
    gs_histogram_add(&series.totals.kernel_ns, traced_ns);
    struct gs_worker worker = {.info = {.platform = {130100, 90, 0}, .gpu_name = "GPU"}};
    struct gs_tuning tuning = gs_tune(&worker, &series, &(struct gs_loops){0});
    json_t *record = gs_speed_record(&series, &worker.info, &tuning, "key");
    tuning.gains = gs_gains_from_json(record);
    tuning.inconclusive = gs_flag_at(record, "inconclusive");
    json_decref(record);
    gs_totals_clear(&series.totals);
    spread = head_start = luck = wrong_answer = 0;
    return tuning;
}

static double needs_m_and_k(const struct gs_candidate *candidate)
{
    struct gs_shape shape = gs_problem_shape(&candidate->setup.call.problem);
    return shape.m % 8 || shape.k % 8 ? 700e3 : 100e3;
}

TEST(causes_that_hide_each_other_are_one_gain)
{
    time_of = needs_m_and_k;
    struct gs_gains gains = tune(GS_R_16BF, (struct gs_shape){1001, 999, 1003, 1}, 700000).gains;
    assert_int_equal(gains.count, 1);
    assert_int_equal(gains.step[0].causes, GS_SLOW_BIT(m) | GS_SLOW_BIT(k));
    assert_true(gains.step[0].checked && gains.step[0].before_ns == 7 * gains.step[0].after_ns);
}

TEST(a_call_is_never_faster_than_itself)
{
    time_of = needs_m_and_k;
    head_start = 0.2;
    struct gs_gains gains = tune(GS_R_16BF, (struct gs_shape){511, 32, 4096, 1}, 700000).gains;
    assert_int_equal(gains.step[0].causes, GS_SLOW_BIT(m));
    for (int i = 0; i < gains.count; i++)
        assert_false(gains.step[i].causes & GS_SLOW_BIT(rounding));
}

static double needs_tf32_and_k(const struct gs_candidate *candidate)
{
    const struct gs_problem *problem = &candidate->setup.call.problem;
    return problem->desc.compute_type != GS_COMPUTE_32F_FAST_TF32 ? 800e3
           : gs_problem_shape(problem).k % 4                      ? 400e3
                                                                  : 100e3;
}

TEST(a_change_that_pays_only_later_is_kept_and_a_needless_one_is_not)
{
    time_of = needs_tf32_and_k;
    struct gs_gains gains = tune(GS_R_32F, (struct gs_shape){1001, 1024, 1003, 1}, 800000).gains;
    assert_int_equal(gains.count, 1);
    assert_int_equal(gains.step[0].causes, GS_SLOW_BIT(tf32) | GS_SLOW_BIT(k));
    assert_true(gains.step[0].error_before == 1e-7 && gains.step[0].error_after == 3e-4);
}

static double has_faster_algorithms(const struct gs_candidate *candidate)
{
    int answer = candidate->setup.answer;
    return answer == 3 ? 50e3 : answer == 5 ? 60e3 : answer > 6 ? 0 : 100e3;
}

static const struct gs_shape square = {2056, 2056, 2056, 1};

TEST(the_fastest_algorithm_with_a_right_result_wins)
{
    time_of = has_faster_algorithms;
    assert_int_equal(tune(GS_R_16BF, square, 100000).gains.step[0].algo.tile_id, 103);
    wrong_answer = 3;
    assert_int_equal(tune(GS_R_16BF, square, 100000).gains.step[0].answer, 5);
}

TEST(a_gain_within_the_noise_is_dropped)
{
    time_of = has_faster_algorithms;
    spread = 0.4;
    assert_int_equal(tune(GS_R_16BF, square, 100000).gains.count, 0);
}

static double cares_for_nothing(const struct gs_candidate *candidate)
{
    (void)candidate;
    return 700e3;
}

TEST(no_gain_is_ruled_out_on_a_busy_gpu)
{
    const struct gs_shape unaligned = {1001, 999, 1003, 1};
    time_of = cares_for_nothing;
    spread = 0.05;
    assert_false(tune(GS_R_16BF, unaligned, 700000).inconclusive);
    spread = 0.4;
    assert_true(tune(GS_R_16BF, unaligned, 700000).inconclusive);
    assert_true(tune(GS_R_16BF, unaligned, 200000).inconclusive);
}

static double gains_a_quarter(const struct gs_candidate *candidate)
{
    return candidate->setup.answer == 2 ? 12e3 : 15e3;
}

TEST(a_gain_must_exceed_what_parts_two_copies_of_one_call)
{
    time_of = gains_a_quarter;
    luck = 0.02;
    assert_int_equal(tune(GS_R_16BF, square, 15000).gains.count, 1);
    luck = 0.1;
    assert_int_equal(tune(GS_R_16BF, square, 15000).gains.count, 0);
    time_of = needs_m_and_k;
    luck = 0.2;
    assert_int_equal(tune(GS_R_16BF, (struct gs_shape){511, 32, 4096, 1}, 700000).gains.count, 1);
}

TEST(a_short_call_has_its_issuing_timed)
{
    time_of = gains_a_quarter;
    assert_true(tune(GS_R_16BF, square, 15000).gains.step[0].issue_ns == ISSUE_NS);
    time_of = has_faster_algorithms;
    assert_true(tune(GS_R_16BF, square, 100000).gains.step[0].issue_ns == 0);
}

static double likes_the_cache(const struct gs_candidate *candidate)
{
    return candidate->cold ? 20e3 : 10e3;
}

TEST(the_cache_is_as_cold_as_the_traced_times_show)
{
    time_of = likes_the_cache;
    assert_true(tune(GS_R_16BF, square, 18000).cold);
    assert_false(tune(GS_R_16BF, square, 11000).cold);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(causes_that_hide_each_other_are_one_gain),
        cmocka_unit_test(a_call_is_never_faster_than_itself),
        cmocka_unit_test(a_change_that_pays_only_later_is_kept_and_a_needless_one_is_not),
        cmocka_unit_test(the_fastest_algorithm_with_a_right_result_wins),
        cmocka_unit_test(a_gain_within_the_noise_is_dropped),
        cmocka_unit_test(no_gain_is_ruled_out_on_a_busy_gpu),
        cmocka_unit_test(a_gain_must_exceed_what_parts_two_copies_of_one_call),
        cmocka_unit_test(a_short_call_has_its_issuing_timed),
        cmocka_unit_test(the_cache_is_as_cold_as_the_traced_times_show),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
