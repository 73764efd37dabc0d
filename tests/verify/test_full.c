/* A full check with the prefilter must say what one in doubles alone says. */
#include "tests/support/cmocka.h"
#include "tests/verify/rig.h"
#include "verify/verifier/verifier.h"

#define TN .transa = GS_OP_T

static const struct recipe recipes[] = {
    {.types = "bf16", NULL, 136, 40, 200},
    {.types = "bf16", NULL, 40, 136, 200, TN, .beta = {0.5}},
    {.types = "bf16", NULL, 35, 47, 131, 2, .transb = GS_OP_T, .skew = 1, .alpha = {-0.37}},
    {.types = "f16", NULL, 72, 48, 256, TN, .transb = GS_OP_T, .epilogue = GS_EPILOGUE_BIAS},
    {.types = "f16", NULL, 40, 40, 160, .epilogue = GS_EPILOGUE_GELU_AUX_BIAS},
    {.types = "f16", NULL, 40, 40, 160, .order = GS_ORDER_ROW, .data = RIG_same_sign},
    {.types = "f16>f32", NULL, 40, 40, 2048, TN},
    {.types = "bf16>f32", NULL, 16, 16, 1024, TN, .data = RIG_integers},
    {.types = "e4m3>bf16",
     NULL,
     48,
     48,
     272,
     TN,
     .a_scale_mode = GS_SCALE_OUTER_VEC_32F,
     .b_scale_mode = GS_SCALE_OUTER_VEC_32F},
    {.types = "e5m2 e4m3>f16", NULL, 48, 16, 144, TN, .scaled = true},
    {.types = "i8>i32", NULL, 48, 40, 400, TN},
    {.types = "i8>i32", NULL, 16, 16, 8192, TN, .data = RIG_same_sign},
};

static struct gs_verdict check_fully(struct trial trial, bool prefilter)
{
    struct gs_result result;
    bool able = rig_verifier->can_prefilter;
    rig_verifier->can_prefilter = able && prefilter, trial.check.full = true;
    bool ran = rig_try(&trial, &result);
    rig_verifier->can_prefilter = able;
    assert_true(ran && result.whole);
    return result.verdict;
}

TEST(healthy_errors_have_the_same_size)
{
    for (size_t i = 0; i < GS_COUNT(recipes); i++) {
        struct trial trial = rig_trial(&recipes[i]);
        struct gs_verdict exact = check_fully(trial, false), prefiltered = check_fully(trial, true);
        assert_int_equal(prefiltered.outcome, GS_OUTCOME_fine);
        assert_int_equal(prefiltered.examined, exact.examined);
        if (fabs(prefiltered.error - exact.error) > 0.25 * exact.error)
            fail_msg("product %zu: an error of %g for %g", i, prefiltered.error, exact.error);
    }
}

/* The least error that doubles find in one element, to a factor of two. */
TEST(no_smaller_error_is_needed)
{
    for (size_t i = 0; i < GS_COUNT(recipes); i++) {
        struct trial trial = rig_trial(&recipes[i]);
        trial.tamper = rig_spoil_element, trial.seed = i;
        int found = 8, missed = -16;
        while (found - missed > 1) {
            int middle = (found + missed) / 2;
            trial.amount = ldexp(1, middle);
            *(check_fully(trial, false).outcome == GS_OUTCOME_wrong ? &found : &missed) = middle;
        }
        trial.amount = ldexp(1, found);
        struct gs_verdict exact = check_fully(trial, false), prefiltered = check_fully(trial, true);
        assert_int_equal(prefiltered.outcome, GS_OUTCOME_wrong);
        assert_int_equal(prefiltered.affected, 1);
        assert_int_equal(prefiltered.examined, exact.examined);
        assert_true(prefiltered.row == exact.row && prefiltered.column == exact.column);
    }
}

TEST(what_is_not_finite_is_left_to_doubles)
{
    struct trial trial = rig_trial(
        &(struct recipe){.types = "f16", NULL, 40, 40, 160, .epilogue = GS_EPILOGUE_RELU});
    void *own = rig_allocate(sizeof(uint16_t) * 40 * 160);
    rig_copy(own, trial.done.pointers.a, sizeof(uint16_t) * 40 * 160);
    rig_poke(own, GS_R_16F, 150 * 40 + 35, -INFINITY);
    trial.asked.pointers.a = trial.done.pointers.a = own;
    struct gs_verdict verdict = check_fully(trial, true);
    assert_int_equal(verdict.cause, GS_CAUSE_operand_a);
    assert_int_equal(verdict.affected, 40);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(healthy_errors_have_the_same_size),
        cmocka_unit_test(no_smaller_error_is_needed),
        cmocka_unit_test(what_is_not_finite_is_left_to_doubles),
    };
    return cmocka_run_group_tests(tests, rig_set_up, NULL);
}
