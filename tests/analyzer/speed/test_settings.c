/* What the speed rules make of a call's settings, and the edits by which they change them. */
#include "analyzer/cublas/precision.h"
#include "analyzer/speed/causes.h"
#include "core/call/label.h"
#include "tests/core/problems.h"
#include "tests/support/cmocka.h"
#include "verify/plan/tolerance.h"

#define ONE_OF(seed, type, ...) \
    ((type[]){__VA_ARGS__})[next_random(seed) % GS_COUNT(((type[]){__VA_ARGS__}))]

struct traced {
    struct gs_problem_entry problem;
    struct gs_variant_entry variant;
    struct gs_process process;
    struct gs_series series;
};

static struct gs_baseline trace_of(struct traced *it, struct gs_problem problem,
                                   const char *override)
{
    memset(it, 0, sizeof *it);
    it->problem.values = problem;
    it->variant.values = gs_default_call.variant;
    it->process.header = json_pack("{s{ss*}}", "environment", "NVIDIA_TF32_OVERRIDE", override);
    it->series = (struct gs_series){.problem = &it->problem, &it->variant, &it->process};
    struct gs_loops none = {0};
    return (struct gs_baseline){&it->series, gs_setup_of(&it->series, &none),
                                .compute_capability = 90};
}

static bool verifier_allows_rounding(const struct gs_problem *problem,
                                     struct gs_environment environment)
{
    struct gs_job job = {.a = {.type = GS_R_32F, .bits = 32}, .depth = 64, .parts = 1};
    assert_int_equal(
        gs_plan_error_bounds(problem, &gs_default_call.variant.algo, &environment, false, &job), 0);
    return job.arithmetic.inputs > 0;
}

static bool names_rounding(const char *text)
{
    return text && (strstr(text, "tf32") || strstr(text, "inputs"));
}

TEST(label_verifier_and_analyzer_agree_on_whether_fp32_inputs_may_be_rounded)
{
    uint64_t seed = 19;
    int rounded = 0;
    for (int i = 0; i < 20000; i++) {
        int compute = ONE_OF(&seed, int, GS_COMPUTE_32F, GS_COMPUTE_32F, GS_COMPUTE_32F_PEDANTIC,
                             GS_COMPUTE_32F_FAST_16F, GS_COMPUTE_32F_FAST_16BF,
                             GS_COMPUTE_32F_FAST_TF32, GS_COMPUTE_32F_EMULATED_16BFX9);
        struct gs_problem problem = plain_problem(GS_API_cublasGemmEx, GS_R_32F, GS_R_32F, compute);
        problem.modes.math_mode = next_random(&seed) % 2 ? 0 : (int64_t)(next_random(&seed) % 16);
        problem.modes.gemm_algo = ONE_OF(&seed, int, -1, -1, 3, 99, 115, 999);
        const char *override = ONE_OF(&seed, const char *, NULL, "", "0", "1", "2");
        struct traced traced;
        struct gs_baseline baseline = trace_of(&traced, problem, override);
        struct gs_label label;
        gs_problem_label(&problem, &label);

        struct gs_environment environment = gs_series_environment(&traced.series);
        bool may_round = verifier_allows_rounding(&problem, environment);
        assert_int_equal(gs_series_permission(&traced.series).rounding != 0, may_round);
        /* A label says what the call asks for, and an algorithm asks for nothing. */
        struct gs_problem asking = problem;
        asking.modes.gemm_algo = -1;
        assert_int_equal(names_rounding(label.types),
                         verifier_allows_rounding(&asking, (struct gs_environment){0}));
        /* What is only allowed is named unless the call asks for pedantry or emulation. */
        struct gs_precision precision = gs_series_precision(&traced.series);
        bool is_exact = precision.arithmetic == GS_ARITHMETIC_PEDANTIC ||
                        precision.arithmetic == GS_ARITHMETIC_BF16X9;
        assert_int_equal(names_rounding(gs_precision_name(precision)), may_round && !is_exact);
        /* A call that asks for rounding is not offered TF32. Pedantry is a cause of its own. */
        unsigned causes = gs_possible_causes(&baseline);
        if (verifier_allows_rounding(&asking, environment) && !(causes & GS_SLOW_BIT(pedantic)))
            assert_false(causes & GS_SLOW_BIT(tf32));
        rounded += may_round;
        json_decref(traced.process.header);
    }
    assert_in_range(rounded, 5000, 17000);
}

TEST(the_edits_of_a_setup_lead_to_its_call)
{
    uint64_t seed = 22;
    int edits = 0;
    for (int i = 0; i < 5000; i++) {
        int type = ONE_OF(&seed, int, GS_R_16BF, GS_R_32F, GS_R_8I);
        struct gs_problem problem =
            plain_problem(ONE_OF(&seed, int, GS_API_cublasGemmEx, GS_API_cublasLtMatmul), type,
                          GS_R_32F, ONE_OF(&seed, int, GS_COMPUTE_32F, GS_COMPUTE_32F_PEDANTIC));
        int64_t ld = 1100 + (int64_t)(next_random(&seed) % 9);
        gs_problem_set_shape(
            &problem, &(struct gs_group){i % 2, i / 2 % 2, 1001, 1020, 1003, ld, ld, ld, 1, true});
        struct traced traced;
        struct gs_baseline baseline = trace_of(&traced, problem, NULL);
        struct gs_setup setup =
            gs_setup_without(&baseline, gs_possible_causes(&baseline) & next_random(&seed), 1);
        struct gs_call call = baseline.setup.call;
        gs_fix_apply(&setup.fix, &call, NULL);
        assert_true(gs_problem_equal(&call.problem, &setup.call.problem));
        assert_memory_equal(&call.variant, &setup.call.variant, sizeof call.variant);
        edits += setup.fix.count;
        json_decref(traced.process.header);
    }
    assert_true(edits > 10000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(label_verifier_and_analyzer_agree_on_whether_fp32_inputs_may_be_rounded),
        cmocka_unit_test(the_edits_of_a_setup_lead_to_its_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
