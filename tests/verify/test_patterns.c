/* Data with structure, on which healthy rounding looks like a fault, and faults like each other. */
#include "tests/support/cmocka.h"
#include "tests/verify/rig.h"

static struct pattern patterns[2];
static struct recipe recipe;
static struct gs_result result;
static const struct gs_verdict *const verdict = &result.verdict;

#define A(...) (patterns[0] = (struct pattern){PATTERN_##__VA_ARGS__, .seed = 1})
#define B(...) (patterns[1] = (struct pattern){PATTERN_##__VA_ARGS__, .seed = 2})
#define RANDOM(...) \
    (recipe = (struct recipe){.types = __VA_ARGS__, .transa = GS_OP_T}, rig_trial(&recipe))
#define TRIAL(...) RANDOM(__VA_ARGS__, .patterns = patterns)

static void expect(struct trial *trial, bool wrong, int cause)
{
    assert_true(rig_try(trial, &result));
    if (wrong ? verdict->outcome == GS_OUTCOME_wrong && verdict->cause == cause
              : verdict->outcome == GS_OUTCOME_fine || verdict->outcome == GS_OUTCOME_imprecise)
        return;
    rig_print(stderr, &recipe, &result);
    fail_msg("not %s", wrong ? gs_cause_names[cause] : "healthy");
}

static void expect_healthy(struct trial trial)
{
    for (int full = 0; full < 2; full++) {
        trial.check.full = full;
        expect(&trial, false, 0);
    }
}

/* A plain sum of the reference's terms errs just as the call does, and explains nothing. */
TEST(a_pulse_train_did_not_go_through_float)
{
    A(pulses, 256, .bits = 24, .scaled = true), B(constant, .scaled = true);
    expect_healthy(TRIAL("f64", "cublasDgemm_v2", 16, 8, 65536));
}

/* The sum keeps the same 24 bits of the middle term as a float would. */
TEST(a_sum_that_cancels_may_be_a_float)
{
    A(uniform, .first = 0x1p29, .last = -0x1p29), B(constant, .first = 1);
    expect_healthy(TRIAL("f64", "cublasDgemm_v2", 64, 1, 3));
}

TEST(a_large_sum_may_round_its_terms_as_tf32_or_bf16_would)
{
    for (int bits = 7; bits <= 10; bits += 3) {
        A(uniform, .first = ldexp(1, 23 - bits)), B(constant, .first = 1);
        expect_healthy(TRIAL("f32", "cublasSgemm_v2", 128, 8, 4096));
    }
    /* TF32 would change the large terms too, but those changes cancel. */
    A(constant, .first = 8192, .last = -8192), B(constant, .scaled = true);
    expect_healthy(TRIAL("f32", NULL, 16, 128, 128, .alpha = {1e-3}, .beta = {1}));
}

TEST(a_large_sum_is_no_excuse_for_tf32)
{
    for (int heavy = 0; heavy < 2; heavy++) {
        struct trial trial =
            RANDOM("tf32", NULL, 32, 32, 8192, .data = heavy ? RIG_heavy_tailed : RIG_same_sign);
        trial.asked.problem.desc.compute_type = GS_COMPUTE_32F;
        expect(&trial, true, GS_CAUSE_lower_precision);
    }
}

TEST(tf32_may_round_to_what_bf16_holds)
{
    A(signs, .bits = 8, .jitter = 0x1p-12), B(signs, .bits = 8);
    expect_healthy(TRIAL("tf32", NULL, 64, 64, 64));
    /* BF16 would change B far more, but those changes cancel. */
    A(constant, .jitter = 0x1p-14), B(square, 16, .scaled = true);
    expect_healthy(TRIAL("tf32", NULL, 64, 64, 64));
}

TEST(errors_that_repeat_are_no_evidence)
{
    A(constant, .scaled = true, .jitter = 0x1p-5, .first = 4096);
    B(fourier, .distinct = 4, .first = 128);
    for (patterns[0].seed = 0; patterns[0].seed < 8; patterns[0].seed++)
        expect_healthy(TRIAL("bf16>f32", NULL, 16, 16, 1104 + 128 * (int64_t)patterns[0].seed));
}

/* Each row has one error, that of its rounded input, and few rows match their bias by chance. */
TEST(errors_that_a_row_shares_count_once)
{
    A(constant, .scaled = true), B(constant, .first = 1, .wobble = 0.3);
    for (patterns[0].seed = 0; patterns[0].seed < 16; patterns[0].seed++)
        expect_healthy(TRIAL("tf32", NULL, 4, 32, 2048, .epilogue = GS_EPILOGUE_BIAS,
                             .seed = patterns[0].seed));
}

/* A real gemv deals its terms out by itself. */
TEST(lanes_may_have_large_sums_where_the_terms_cancel)
{
    for (int64_t tile = 1; tile <= 256; tile *= 16) {
        A(pulses, 4 * tile, .scaled = true), B(constant, .scaled = true);
        struct trial trial = TRIAL("f32", "cublasSgemv_v2", 16, 1, 32768);
        if (!rig_is_real)
            trial.done.variant.algo.splitk_num = 4, trial.done.variant.algo.custom_option = tile;
        expect_healthy(trial);
    }
}

TEST(splits_that_are_alike_are_all_rounded_one_way)
{
    A(constant, .scaled = true, .first = 32768), B(constant, .first = 1);
    struct trial trial = TRIAL("bf16", NULL, 32, 32, 4096, .pad = 2);
    assert_true(rig_split(&trial.done, 64, GS_REDUCTION_SCHEME_INPLACE) ||
                rig_split(&trial.done, 64, GS_REDUCTION_SCHEME_OUTPUT_TYPE));
    trial.asked = trial.done;
    expect_healthy(trial);
}

TEST(stored_splits_may_lose_their_terms)
{
    A(uniform, .first = 49152, .wobble = 0.3), B(uniform, .first = 1);
    struct trial trial = TRIAL("bf16", NULL, 128, 32, 288, .pad = 2);
    if (rig_split(&trial.done, 9, GS_REDUCTION_SCHEME_INPLACE))
        expect_healthy(trial);
}

static void add_other_terms(const struct trial *trial)
{
    const float one = 1;
    struct gs_call rest = trial->asked;
    int64_t done = trial->done.problem.a.rows;
    rig_drop_terms(&rest, done);
    rest.pointers.a = (const uint16_t *)rest.pointers.a + done;
    rest.pointers.b = (const uint16_t *)rest.pointers.b + done;
    rest.pointers.beta = &one;
    assert_int_equal(rig_run(&rest), GS_STATUS_SUCCESS);
}

TEST(a_split_in_place_may_lose_c)
{
    A(signs, .first = 8192, .last = -8192), B(constant);
    struct trial trial = TRIAL("bf16", "cublasGemmEx", 128, 8, 64, .beta = {6});
    rig_drop_terms(&trial.done, 56);
    trial.tamper = add_other_terms;
    expect(&trial, false, 0);
}

static void round_and_scale(const struct trial *trial)
{
    const struct gs_layout *d = &trial->done.problem.d;
    for (int64_t i = 0; i < d->rows * d->cols; i++) {
        volatile float value = (float)rig_peek(trial->done.pointers.d, (int)d->type, i);
        rig_poke(trial->done.pointers.d, (int)d->type, i, value * trial->amount);
    }
}

TEST(through_float_means_exactly_that)
{
    const double one = 1;
    struct trial trial = RANDOM("f64", "cublasDgemm_v2", 16, 16, 100, .alpha = {0.3});
    trial.done.pointers.alpha = &one, trial.tamper = round_and_scale, trial.amount = 0.3;
    expect(&trial, true, GS_CAUSE_through_float);
    trial = RANDOM("f64", "cublasDgemm_v2", 16, 16, 100);
    trial.tamper = round_and_scale, trial.amount = 1 + 0x1p-50;
    expect(&trial, true, GS_CAUSE_lower_precision);
    assert_true(verdict->approximate);
}

TEST(a_cause_that_only_shrinks_the_errors_is_not_named)
{
    const float nearly_one = 1.1F;
    struct trial trial = RANDOM("f32", "cublasSgemm_v2", 16, 16, 64, .alpha = {3});
    trial.done.pointers.alpha = &nearly_one;
    expect(&trial, true, GS_CAUSE_unknown);
}

TEST(a_cause_brings_its_own_rounding)
{
    const float one = 1;
    struct trial trial = RANDOM("bf16", NULL, 32, 32, 512, .alpha = {1e-3});
    trial.done.pointers.alpha = &one;
    expect(&trial, true, GS_CAUSE_alpha_ignored);
    assert_false(verdict->approximate);
}

TEST(dropped_terms_are_followed_through_an_activation)
{
    const char *types[] = {"f32", "bf16"};
    for (int i = 0; i < 4; i++) {
        struct trial trial = RANDOM(types[i / 2], NULL, 32, 32, 72, .alpha = {0.25},
                                    .epilogue = i % 2 ? GS_EPILOGUE_GELU : GS_EPILOGUE_RELU);
        rig_drop_terms(&trial.done, 8);
        expect(&trial, true, GS_CAUSE_dropped_terms);
        assert_int_equal(verdict->terms, 8);
        assert_false(verdict->approximate);
    }
}

TEST(dropped_terms_are_named_on_patterns_too)
{
    const enum pattern_shape shapes[] = {PATTERN_constant, PATTERN_pulses, PATTERN_sawtooth,
                                         PATTERN_ramp, PATTERN_integers};
    for (size_t i = 0; i < GS_COUNT(shapes); i++) {
        A(constant, 64, .scaled = true), B(constant, .scaled = true);
        patterns[0].shape = shapes[i];
        struct trial trial = TRIAL("bf16>f32", "cublasGemmEx", 16, 16, 1024 + 8);
        rig_drop_terms(&trial.done, 8);
        expect(&trial, true, GS_CAUSE_dropped_terms);
    }
}

int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pulse_train_did_not_go_through_float),
        cmocka_unit_test(a_sum_that_cancels_may_be_a_float),
        cmocka_unit_test(a_large_sum_may_round_its_terms_as_tf32_or_bf16_would),
        cmocka_unit_test(a_large_sum_is_no_excuse_for_tf32),
        cmocka_unit_test(tf32_may_round_to_what_bf16_holds),
        cmocka_unit_test(errors_that_repeat_are_no_evidence),
        cmocka_unit_test(errors_that_a_row_shares_count_once),
        cmocka_unit_test(lanes_may_have_large_sums_where_the_terms_cancel),
        cmocka_unit_test(splits_that_are_alike_are_all_rounded_one_way),
        cmocka_unit_test(stored_splits_may_lose_their_terms),
        cmocka_unit_test(a_split_in_place_may_lose_c),
        cmocka_unit_test(through_float_means_exactly_that),
        cmocka_unit_test(a_cause_that_only_shrinks_the_errors_is_not_named),
        cmocka_unit_test(a_cause_brings_its_own_rounding),
        cmocka_unit_test(dropped_terms_are_followed_through_an_activation),
        cmocka_unit_test(dropped_terms_are_named_on_patterns_too),
    };
    return cmocka_run_group_tests(tests, rig_set_up, NULL);
}
