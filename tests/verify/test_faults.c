/* Each fault is made by running another call than the one that is checked, or by spoiling D. */
#include "tests/support/cmocka.h"
#include "tests/verify/rig.h"

static struct recipe recipe;
static struct gs_result result;
static const struct gs_verdict *const verdict = &result.verdict;

#define TRIAL(...) (recipe = (struct recipe){.types = __VA_ARGS__}, rig_trial(&recipe))
#define TN .transa = GS_OP_T
#define EXPECT(trial, outcome, cause) expect(trial, GS_OUTCOME_##outcome, GS_CAUSE_##cause)

static void expect(struct trial *trial, int outcome, int cause)
{
    bool ran = rig_try(trial, &result);
    bool shown = (outcome != GS_OUTCOME_wrong && outcome != GS_OUTCOME_imprecise) ||
                 (verdict->got != verdict->expected && verdict->affected > 0);
    if (ran && verdict->outcome == outcome && verdict->cause == cause && shown)
        return;
    rig_print(stderr, &recipe, &result);
    fail_msg("%s %s/%s", ran ? "not" : "refused, and so not", gs_outcome_names[outcome],
             gs_cause_names[cause]);
}

static void through_float(const struct trial *trial)
{
    const struct gs_layout *d = &trial->done.problem.d;
    for (int64_t i = 0; i < d->rows * d->cols; i++) {
        volatile float value = (float)rig_peek(trial->done.pointers.d, (int)d->type, i);
        rig_poke(trial->done.pointers.d, (int)d->type, i, value);
    }
}

TEST(integers_are_exact)
{
    struct trial trial = TRIAL("i8>i32", "cublasGemmEx", 20, 12, 12800, TN, .data = RIG_same_sign);
    trial.check.audit = false;
    EXPECT(&trial, fine, unknown);
    assert_true(result.whole);
    trial.tamper = through_float;
    EXPECT(&trial, wrong, through_float);
    assert_true(verdict->got == (float)verdict->expected && verdict->got != verdict->expected);
    assert_in_range(verdict->affected, 120, 240);
    trial.tamper = rig_spoil_element, trial.amount = 1;
    EXPECT(&trial, wrong, unknown);
    assert_int_equal(verdict->affected, 1);
}

TEST(fp64_through_float)
{
    struct trial trial = TRIAL("f64", "cublasDgemm_v2", 16, 16, 100);
    trial.tamper = through_float;
    EXPECT(&trial, wrong, through_float);
}

TEST(dropped_terms_are_counted)
{
    const char *types[] = {"bf16", "bf16>f32", "f16", "f32", "tf32", "f64", "cf32"};
    const enum rig_data kinds[] = {RIG_normal, RIG_same_sign, RIG_ones};
    for (size_t i = 0; i < GS_COUNT(types) * GS_COUNT(kinds); i++) {
        struct trial trial = TRIAL(types[i / 3], "cublasGemmEx", 16, 16, 16640 + 8, TN,
                                   .data = kinds[i % 3], .seed = i);
        /* Rounding hides eight terms in 16,648 from these, unless they cancel. */
        if (recipe.data != RIG_normal && (gs_type_bits(trial.done.problem.d.type) == 16 ||
                                          (i / 3 == 4 && recipe.data == RIG_ones)))
            continue;
        rig_drop_terms(&trial.done, 8);
        EXPECT(&trial, wrong, dropped_terms);
        assert_int_equal(verdict->terms, 8);
        assert_int_equal(verdict->first_term, 16640);
    }
}

TEST(one_dropped_term_shows_through_bf16_rounding)
{
    struct trial trial = TRIAL("bf16", "cublasGemmEx", 16, 16, 32768 + 1, TN);
    rig_drop_terms(&trial.done, 1);
    EXPECT(&trial, wrong, dropped_terms);
    assert_int_equal(verdict->terms, 1);
}

TEST(small_integers_leave_no_room_for_split_sums)
{
    struct trial trial = TRIAL("bf16", "cublasGemmEx", 16, 16, 128, TN, .data = RIG_ones);
    rig_drop_terms(&trial.done, 1);
    EXPECT(&trial, wrong, dropped_terms);
}

TEST(a_dropped_tile_of_k_is_located)
{
    struct trial trial = TRIAL("f16>f32", NULL, 32, 32, 1024, TN);
    rig_drop_terms(&trial.done, 64);
    trial.done.pointers.a = (const uint16_t *)trial.done.pointers.a + 64;
    trial.done.pointers.b = (const uint16_t *)trial.done.pointers.b + 64;
    EXPECT(&trial, wrong, dropped_terms);
    assert_int_equal(verdict->first_term, 0);
    assert_int_equal(verdict->terms, 64);
}

TEST(freivalds_finds_one_element_in_every_form)
{
    const char *types[] = {"f64",       "f32",    "f16",  "bf16",
                           "e4m3>bf16", "i8>i32", "cf32", "planar f16"};
    for (uint64_t i = 0; i < GS_COUNT(types) * 4; i++) {
        struct trial trial = TRIAL(types[i / 4], NULL, i % 2 ? 48 : 336, i % 2 ? 336 : 48, 64, TN,
                                   .beta = {i & 2 ? 1 : 0}, .in_place = true, .seed = i);
        trial.check.audit = false, trial.tamper = rig_spoil_element, trial.amount = 20;
        EXPECT(&trial, wrong, unknown);
        assert_int_equal(verdict->affected, 1);
        assert_true(fabs(fabs(verdict->got - verdict->expected) - 20) < 1);
    }
}

static void spoil_last_matrix(const struct trial *trial)
{
    struct trial last = *trial;
    const struct gs_layout *d = &trial->done.problem.d;
    last.done.pointers.d = (const char *)last.done.pointers.d + (d->batch_count - 1) *
                                                                    d->strided_batch_offset *
                                                                    gs_type_bits(d->type) / 8;
    rig_spoil_element(&last);
}

TEST(freivalds_finds_one_element_however_it_shares_out_its_work)
{
    const struct recipe recipes[] = {
        {.types = "f32", NULL, 5, 7, 3, 300, .beta = {1}, .in_place = true},
        {.types = "cf32", NULL, 9, 4, 12, 50, .transb = GS_OP_C},
        {.types = "bf16", NULL, 8, 40, 16, 33, TN, .epilogue = GS_EPILOGUE_BIAS},
        {.types = "bf16", NULL, 301, 530, 77, .skew = 1},
        {.types = "f16", NULL, 530, 301, 277, TN, .transb = GS_OP_T},
        {.types = "cf32", NULL, 300, 21, 70, .beta = {0.5, 1}, .in_place = true},
        {.types = "i8>i32", NULL, 300, 20, 1204, TN},
        {.types = "f32", NULL, 2, 3, 900000, TN, .alpha = {1e-3}},
        {.types = "f32", NULL, 500000, 2, 3},
    };
    for (size_t i = 0; i < GS_COUNT(recipes); i++) {
        struct trial trial = rig_trial((recipe = recipes[i], &recipe));
        trial.check.audit = false;
        EXPECT(&trial, fine, unknown);
        assert_false(result.doubted);
        trial.tamper = spoil_last_matrix, trial.amount = 40;
        EXPECT(&trial, wrong, unknown);
        assert_int_equal(verdict->batch, GS_MAX(recipe.batch, 1) - 1);
    }
}

TEST(another_order_is_named)
{
    struct trial trial = TRIAL("planar f16", NULL, 32, 32, 32, .order = GS_ORDER_ROW);
    struct gs_problem *done = &trial.done.problem;
    done->a.order = done->b.order = done->c.order = done->d.order = GS_ORDER_COL;
    EXPECT(&trial, wrong, other_layout);
    assert_int_equal(verdict->flipped, GS_FLIPPED_A | GS_FLIPPED_B | GS_FLIPPED_D);

    trial = TRIAL("f32", NULL, 24, 40, 56, TN);
    done->desc.transa = GS_OP_N, done->a.rows = done->a.ld = 24, done->a.cols = 56;
    EXPECT(&trial, wrong, other_layout);
    assert_int_equal(verdict->flipped, GS_FLIPPED_A);

    trial = TRIAL("cf32", NULL, 24, 40, 56, .transa = GS_OP_C);
    done->desc.transa = GS_OP_T;
    EXPECT(&trial, wrong, conjugation_ignored);
}

TEST(what_was_ignored_is_named)
{
    const float zero = 0, one = 1;
    struct trial trial = TRIAL("bf16", NULL, 64, 32, 64, .epilogue = GS_EPILOGUE_BIAS);
    trial.done.problem.desc.epilogue = GS_EPILOGUE_DEFAULT;
    trial.done.problem.desc.bias_pointer = 0, trial.done.pointers.bias = NULL;
    EXPECT(&trial, wrong, bias_ignored);

    trial = TRIAL("f16", NULL, 64, 32, 64, .epilogue = GS_EPILOGUE_GELU_BIAS);
    trial.done.problem.desc.epilogue = GS_EPILOGUE_BIAS;
    EXPECT(&trial, wrong, activation_ignored);
    assert_false(result.whole);

    trial = TRIAL("f32", "cublasSgemm_v2", 33, 65, 17, .beta = {0.5});
    trial.done.pointers.beta = &zero;
    EXPECT(&trial, wrong, addend_ignored);

    trial = TRIAL("f32", "cublasGemmStridedBatchedEx", 8, 8, 8, 5, .alpha = {3});
    trial.done.pointers.alpha = &one;
    EXPECT(&trial, wrong, alpha_ignored);

    for (int mode = 0; mode <= GS_SCALE_VEC128_32F; mode += mode ? 1 : GS_SCALE_OUTER_VEC_32F) {
        trial = TRIAL("e4m3>bf16", NULL, 64, 32, 256, TN, .scaled = true, .a_scale_mode = mode,
                      .b_scale_mode = mode);
        trial.done.pointers.a_scale = trial.done.pointers.b_scale = NULL;
        trial.done.problem.desc.a_scale_pointer = trial.done.problem.desc.b_scale_pointer = 0;
        trial.done.problem.desc.a_scale_mode = trial.done.problem.desc.b_scale_mode = 0;
        EXPECT(&trial, wrong, scale_ignored);
    }
}

static const void *spoiled;
static int spoiled_type;

static void spoil_other_output(const struct trial *trial)
{
    for (int i = 0; i < (int)trial->amount; i++)
        rig_poke(spoiled, spoiled_type, i, rig_peek(spoiled, spoiled_type, i) * 0.5 - 9);
}

TEST(the_other_outputs_are_checked)
{
    const int epilogues[] = {GS_EPILOGUE_GELU_AUX, GS_EPILOGUE_RELU_AUX, GS_EPILOGUE_BGRADA,
                             GS_EPILOGUE_BGRADB, GS_EPILOGUE_DGELU_BGRAD};
    for (size_t i = 0; i <= GS_COUNT(epilogues); i++) {
        bool amax = i == GS_COUNT(epilogues);
        struct trial trial =
            amax ? TRIAL("e4m3", NULL, 64, 64, 64, TN, .amax = true)
                 : TRIAL("f16", NULL, 64, 64, 64, .transb = GS_OP_T, .epilogue = epilogues[i]);
        trial.check.full = true;
        EXPECT(&trial, fine, unknown);
        const struct gs_pointers *to = &trial.done.pointers;
        spoiled = amax ? to->amax_d : i < 2 ? to->epilogue_aux : to->bias;
        spoiled_type = amax ? GS_R_32F : i == 1 ? GS_R_8I : GS_R_16F;
        trial.tamper = spoil_other_output, trial.amount = amax ? 1 : 4;
        EXPECT(&trial, wrong, unknown);
        assert_int_equal(verdict->output, amax    ? GS_OUTPUT_amax
                                          : i < 2 ? GS_OUTPUT_aux
                                                  : GS_OUTPUT_bias_gradient);
    }
}

TEST(tf32_is_wrong_unless_something_allows_it)
{
    for (int64_t k = 256; k <= 16384; k *= 8) {
        struct trial trial = TRIAL("tf32", NULL, 32, 32, k, TN);
        EXPECT(&trial, imprecise, rounded_inputs);
        assert_true(verdict->error > 1e-4 && verdict->error < 2e-3);
        trial.asked.problem.desc.compute_type = GS_COMPUTE_32F;
        EXPECT(&trial, wrong, lower_precision);
    }
}

TEST(short_accumulators_are_imprecise)
{
    struct trial trial = TRIAL("f16 in f16", NULL, 128, 128, 1024, TN);
    EXPECT(&trial, imprecise, half_accumulation);
    trial = TRIAL("e4m3>f32 fast", NULL, 32, 32, 4096, TN, .data = RIG_same_sign);
    EXPECT(&trial, imprecise, fast_accumulation);
    trial = TRIAL("e4m3>f32", NULL, 32, 32, 4096, TN, .data = RIG_same_sign);
    EXPECT(&trial, fine, unknown);
}

TEST(partial_sums_in_bf16_are_imprecise)
{
    struct trial trial = TRIAL("bf16", NULL, 32, 32, 8192, TN, .pad = 2);
    assert_true(rig_split(&trial.done, 32, GS_REDUCTION_SCHEME_INPLACE) ||
                rig_split(&trial.done, 32, GS_REDUCTION_SCHEME_OUTPUT_TYPE));
    trial.asked = trial.done;
    EXPECT(&trial, imprecise, narrow_partial_sums);
    assert_true(rig_split(&trial.done, 32, GS_REDUCTION_SCHEME_COMPUTE_TYPE));
    trial.asked = trial.done;
    EXPECT(&trial, fine, unknown);
}

/* As a split in place works: each part of k is added to what D holds so far. */
static void add_other_parts(const struct trial *trial)
{
    struct gs_call part = trial->done;
    int64_t k = part.problem.a.rows, bytes = k * gs_type_bits(part.problem.a.type) / 8;
    for (int64_t done = k; done < trial->asked.problem.a.rows; done += k) {
        part.pointers.a = (const char *)part.pointers.a + bytes;
        part.pointers.b = (const char *)part.pointers.b + bytes;
        assert_int_equal(rig_run(&part), GS_STATUS_SUCCESS);
    }
}

/* A second rounding leaves the outputs that cancel far off, and the whole well within its type. */
TEST(partial_sums_that_are_rounded_once_are_fine)
{
    for (int splits = 2; splits <= 16; splits++) {
        struct trial trial =
            TRIAL("f16", NULL, 32, 32, 1024, TN, .pad = 2, .seed = (uint64_t)splits);
        assert_true(rig_split(&trial.done, splits, GS_REDUCTION_SCHEME_OUTPUT_TYPE) || rig_is_real);
        trial.asked = trial.done;
        EXPECT(&trial, fine, unknown);
    }
}

TEST(a_split_in_place_may_round_a_large_c_once_for_each_part)
{
    const char *types[] = {"f32", "bf16>f32", "f64"};
    for (size_t i = 0; i < GS_COUNT(types); i++) {
        struct trial trial =
            TRIAL(types[i], "cublasGemmEx", 16, 16, 4096, TN, .alpha = {1e-6}, .beta = {1});
        rig_drop_terms(&trial.done, 4096 - 128);
        trial.tamper = add_other_parts;
        EXPECT(&trial, fine, unknown);
    }
}

TEST(an_emulation_flag_leaves_tf32_allowed)
{
    struct trial trial = TRIAL("tf32", "cublasGemmEx", 32, 32, 256, TN);
    trial.asked.problem.desc.compute_type = GS_COMPUTE_32F;
    trial.asked.problem.modes.math_mode = GS_TF32_TENSOR_OP_MATH | GS_FP64_EMULATED_FIXEDPOINT_MATH;
    assert_true(rig_try(&trial, &result));
    assert_in_range(verdict->outcome, GS_OUTCOME_fine, GS_OUTCOME_imprecise);
}

/* A GPU may keep TF32's range instead, and then nothing overflows. */
TEST(a_bias_gradient_may_sum_inputs_that_were_cut_to_half)
{
    for (int huge = 0; huge < 2; huge++) {
        struct trial trial =
            TRIAL("f32 as f16", NULL, 16, 16, 64, .transb = GS_OP_T, .epilogue = GS_EPILOGUE_BGRADA,
                  .data = huge ? RIG_huge : RIG_tiny);
        assert_true(rig_try(&trial, &result) || rig_is_real);
        assert_int_not_equal(verdict->outcome, GS_OUTCOME_wrong);
    }
}

TEST(relu_may_hide_an_input_that_overflowed_half)
{
    const float row[] = {1e5F, 1}, column[] = {-1e-3F, 200};
    struct trial trial = TRIAL("f32 as f16", NULL, 1, 1, 2, TN, .epilogue = GS_EPILOGUE_RELU);
    rig_copy(trial.done.pointers.a = rig_allocate(sizeof row), row, sizeof row);
    rig_copy(trial.done.pointers.b = rig_allocate(sizeof column), column, sizeof column);
    trial.asked = trial.done;
    assert_true(rig_try(&trial, &result) || rig_is_real);
    assert_int_not_equal(verdict->outcome, GS_OUTCOME_wrong);
}

static void store_amount_in_part(const struct trial *trial)
{
    for (int64_t part = 0; part < 2; part++)
        rig_poke(trial->done.pointers.d, GS_R_64F, part,
                 part == (int64_t)trial->seed ? trial->amount : 0);
}

/* A fused multiply-add keeps a result whose product alone overflows, in either part. */
TEST(a_result_may_fit_where_our_reference_does_not)
{
    for (int part = 0; part < 2; part++) {
        double a[2] = {0}, b[2] = {0x1p511}, c[2] = {0};
        a[part] = 0x1p510, c[part] = -0x1p1023;
        struct trial trial = TRIAL("cf64", NULL, 1, 1, 1, .alpha = {8}, .beta = {1});
        rig_copy(trial.done.pointers.a = rig_allocate(sizeof a), a, sizeof a);
        rig_copy(trial.done.pointers.b = rig_allocate(sizeof b), b, sizeof b);
        rig_copy(trial.done.pointers.c = rig_allocate(sizeof c), c, sizeof c);
        trial.asked = trial.done;
        trial.tamper = store_amount_in_part, trial.amount = 0x1p1023, trial.seed = (uint64_t)part;
        assert_true(rig_try(&trial, &result));
        assert_int_not_equal(verdict->outcome, GS_OUTCOME_wrong);
    }
}

TEST(overflow_and_saturation)
{
    struct trial trial = TRIAL("f16", NULL, 32, 32, 4096, .data = RIG_ones, .alpha = {20});
    trial.check.audit = false;
    EXPECT(&trial, overflow, output_range);
    assert_true(isinf(verdict->got) && verdict->expected == 81920);
    trial = TRIAL("f16 in f16", NULL, 32, 32, 16384, .data = RIG_huge, .alpha = {0.01});
    EXPECT(&trial, overflow, half_accumulation);
    trial = TRIAL("e4m3", NULL, 32, 32, 512, TN, .data = RIG_ones);
    EXPECT(&trial, saturated, output_range);
    trial = TRIAL("i8>i32", NULL, 4, 4, 1 << 18, TN, .data = RIG_constant);
    EXPECT(&trial, overflow, output_range);
}

TEST(factors_are_quoted_where_they_may_be_the_cause)
{
    struct trial trial = TRIAL("e4m3", NULL, 32, 32, 512, TN, .data = RIG_ones, .alpha = {4096},
                               .scaled = true, .pointer_mode = GS_POINTER_MODE_DEVICE);
    const struct gs_pointers *to = &trial.asked.pointers;
    EXPECT(&trial, saturated, output_range);
    assert_true(verdict->factors[GS_FACTOR_alpha] == rig_peek(to->alpha, GS_R_32F, 0));
    assert_true(verdict->factors[GS_FACTOR_d_scale] == rig_peek(to->d_scale, GS_R_32F, 0));
    assert_true(gs_verdict_knows(verdict, GS_FACTOR_d_scale));
    assert_false(gs_verdict_knows(verdict, GS_FACTOR_c_scale));

    trial = TRIAL("e4m3>bf16", NULL, 64, 32, 512, TN, .data = RIG_ones, .alpha = {1e38},
                  .a_scale_mode = GS_SCALE_OUTER_VEC_32F, .b_scale_mode = GS_SCALE_OUTER_VEC_32F);
    EXPECT(&trial, overflow, output_range);
    assert_true(verdict->factors[GS_FACTOR_a_scale] ==
                rig_peek(to->a_scale, GS_R_32F, verdict->row));
    assert_true(verdict->factors[GS_FACTOR_b_scale] ==
                rig_peek(to->b_scale, GS_R_32F, verdict->column));

    trial = TRIAL("f32", NULL, 32, 32, 32, .alpha = {3});
    trial.tamper = rig_spoil_element, trial.amount = 1;
    EXPECT(&trial, wrong, unknown);
    assert_int_equal(verdict->known_factors, 0);
}

/* Older GPUs really cut these inputs to FP16, whose range they leave. */
TEST(inputs_cut_to_fp16_are_never_wrong)
{
    const int epilogues[] = {GS_EPILOGUE_RELU_BIAS, GS_EPILOGUE_BGRADA, GS_EPILOGUE_BGRADB};
    for (size_t i = 0; i < 2 * GS_COUNT(epilogues); i++) {
        struct trial trial =
            TRIAL("f32 as f16", NULL, 16, 16, 24, .data = i % 2 ? RIG_tiny : RIG_huge,
                  .epilogue = epilogues[i / 2]);
        assert_true(!rig_try(&trial, &result) || verdict->outcome != GS_OUTCOME_wrong);
    }
}

TEST(the_operand_that_brings_an_infinity_is_named)
{
    for (int i = 0; i < 4; i++) {
        struct trial trial =
            TRIAL("f16", NULL, 64, 48, 40, .beta = {1}, .epilogue = GS_EPILOGUE_BIAS, .seed = 3);
        const struct gs_pointers *to = &trial.done.pointers;
        const void **operands[] = {&trial.done.pointers.a, &trial.done.pointers.b,
                                   &trial.done.pointers.c, &trial.done.pointers.bias};
        const int elements[] = {64 * 40, 40 * 48, 64 * 48, 64};
        void *own = rig_allocate(8192);
        rig_copy(own, *operands[i], sizeof(uint16_t) * (size_t)elements[i]);
        rig_poke(*operands[i] = own, GS_R_16F, 50, INFINITY);
        trial.asked.pointers = *to, trial.check.audit = false;
        expect(&trial, GS_OUTCOME_poisoned, GS_CAUSE_operand_a + i);
    }
}

TEST(a_nan_from_nowhere_is_wrong)
{
    struct trial trial = TRIAL("bf16", NULL, 200, 100, 64, .epilogue = GS_EPILOGUE_RELU);
    trial.check.audit = false, trial.tamper = rig_spoil_element, trial.amount = NAN;
    EXPECT(&trial, wrong, unknown);

    /* Here sum |ab| is beyond FP16's range, and no partial sum comes near it. */
    trial = TRIAL("f16", "cublasGemmEx", 16, 16, 4096, TN, .alpha = {32});
    trial.check.audit = false, trial.tamper = rig_spoil_element, trial.amount = NAN;
    EXPECT(&trial, wrong, unknown);
}

TEST(what_a_zero_multiplies_is_not_read)
{
    struct trial trial = TRIAL("f32", "cublasSgemm_v2", 16, 16, 16, .beta = {2});
    const float zero = 0;
    trial.done.pointers.a = trial.done.pointers.b = (const void *)256;
    trial.done.pointers.alpha = &zero, memset(trial.done.alpha.bytes, 0, sizeof zero);
    trial.asked = trial.done;
    EXPECT(&trial, fine, unknown);
    trial = TRIAL("f32", NULL, 16, 16, 16, .pointer_mode = GS_POINTER_MODE_DEVICE);
    trial.asked.pointers.c = (const void *)256;
    EXPECT(&trial, fine, unknown);
}

TEST(what_is_not_understood_is_unchecked)
{
    for (int i = 0; i < 11; i++) {
        struct trial trial = TRIAL("f32", NULL, 16, 16, 16, .beta = {1}, .in_place = true);
        struct gs_problem *asked = &trial.asked.problem;
        int64_t *fields[] = {&asked->desc.unknown_attributes,
                             &asked->desc.alpha_batch_stride,
                             &asked->desc.beta_batch_stride,
                             &asked->c.unknown_attributes,
                             &asked->desc.epilogue,
                             &asked->a.type,
                             &asked->b.order,
                             &asked->desc.compute_type,
                             &asked->a.rows,
                             &asked->d.ld,
                             &asked->d.batch_count};
        *fields[i] = i < 8 ? 1000 : i == 9 ? INT64_MAX : -1;
        expect(&trial, GS_OUTCOME_unchecked,
               i < 8 ? GS_CAUSE_unknown_setting : GS_CAUSE_bad_arguments);
    }
}

TEST(a_vector_may_run_backwards)
{
    struct trial trial = TRIAL("f64", "cublasDgemv_v2", 40, 1, 30, .pad = 2, .beta = {1});
    trial.done.problem.b.ld = trial.done.problem.c.ld = trial.done.problem.d.ld = -3;
    trial.asked = trial.done;
    EXPECT(&trial, fine, unknown);
    trial.asked.problem.b.ld = 3;
    EXPECT(&trial, wrong, unknown);
}

TEST(each_group_is_checked_with_its_own_scalars)
{
    const struct gs_group groups[] = {{GS_OP_N, GS_OP_N, 32, 16, 8, 32, 32, 32, 2, false},
                                      {GS_OP_T, GS_OP_N, 8, 24, 32, 32, 32, 32, 3, false}};
    const float alphas[] = {1, 3}, betas[] = {1, 0.5F}, others[] = {1, 1};
    struct trial trial = TRIAL("f32", "cublasSgemmGroupedBatched", 32, 32, 32, 5,
                               .pointer_array = true, .beta = {1});
    trial.done.problem.groups = groups, trial.done.problem.group_count = 2;
    trial.done.pointers.alpha = alphas, trial.done.pointers.beta = betas;
    trial.asked = trial.done;
    EXPECT(&trial, fine, unknown);
    assert_true(result.whole);
    trial.done.pointers.alpha = others;
    EXPECT(&trial, wrong, alpha_ignored);
    assert_in_range(verdict->batch, 2, 4);

    /* With the first group exact, the error of a full check must be the second's. */
    trial.done.pointers.alpha = (const float[]){0, 3};
    memset(trial.done.alpha.bytes, 0, sizeof(float));
    trial.asked = trial.done, trial.check.full = true;
    EXPECT(&trial, fine, unknown);
    assert_true(verdict->error > 0 && verdict->batch >= 2);
}

TEST(little_memory_means_passes_or_a_slice)
{
    struct gs_verifier *roomy = rig_replace_verifier(1 << 20);
    for (uint64_t seed = 0; seed < 4; seed++) {
        struct trial trial =
            TRIAL("f32", NULL, seed % 2 ? 20000 : 4, seed % 2 ? 4 : 20000, 4, .seed = seed);
        trial.check.audit = false;
        EXPECT(&trial, fine, unknown);
        assert_true(result.whole);
        trial.tamper = rig_spoil_element, trial.amount = 1;
        EXPECT(&trial, wrong, unknown);
        trial = TRIAL("f64", NULL, 300, 300, 2, 1 + seed % 2, .order = (int)seed / 2, .beta = {1},
                      .in_place = true);
        EXPECT(&trial, fine, unknown);
        assert_false(result.whole);
    }
    rig_verifier = roomy;
}

TEST(a_full_check_gives_the_size_of_a_fine_error)
{
    struct trial trial = TRIAL("bf16", NULL, 96, 80, 256);
    trial.check.full = true;
    EXPECT(&trial, fine, unknown);
    assert_int_equal(verdict->examined, 96 * 80);
    assert_true(verdict->error > 0.0014 && verdict->error < 0.002);
    assert_true(rig_peek(trial.done.pointers.d, GS_R_16BF, verdict->row + 96 * verdict->column) ==
                verdict->got);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_are_exact),
        cmocka_unit_test(fp64_through_float),
        cmocka_unit_test(dropped_terms_are_counted),
        cmocka_unit_test(one_dropped_term_shows_through_bf16_rounding),
        cmocka_unit_test(small_integers_leave_no_room_for_split_sums),
        cmocka_unit_test(a_dropped_tile_of_k_is_located),
        cmocka_unit_test(freivalds_finds_one_element_in_every_form),
        cmocka_unit_test(freivalds_finds_one_element_however_it_shares_out_its_work),
        cmocka_unit_test(another_order_is_named),
        cmocka_unit_test(what_was_ignored_is_named),
        cmocka_unit_test(the_other_outputs_are_checked),
        cmocka_unit_test(tf32_is_wrong_unless_something_allows_it),
        cmocka_unit_test(short_accumulators_are_imprecise),
        cmocka_unit_test(partial_sums_in_bf16_are_imprecise),
        cmocka_unit_test(partial_sums_that_are_rounded_once_are_fine),
        cmocka_unit_test(a_split_in_place_may_round_a_large_c_once_for_each_part),
        cmocka_unit_test(an_emulation_flag_leaves_tf32_allowed),
        cmocka_unit_test(a_bias_gradient_may_sum_inputs_that_were_cut_to_half),
        cmocka_unit_test(relu_may_hide_an_input_that_overflowed_half),
        cmocka_unit_test(a_result_may_fit_where_our_reference_does_not),
        cmocka_unit_test(overflow_and_saturation),
        cmocka_unit_test(factors_are_quoted_where_they_may_be_the_cause),
        cmocka_unit_test(inputs_cut_to_fp16_are_never_wrong),
        cmocka_unit_test(the_operand_that_brings_an_infinity_is_named),
        cmocka_unit_test(a_nan_from_nowhere_is_wrong),
        cmocka_unit_test(what_a_zero_multiplies_is_not_read),
        cmocka_unit_test(what_is_not_understood_is_unchecked),
        cmocka_unit_test(a_vector_may_run_backwards),
        cmocka_unit_test(each_group_is_checked_with_its_own_scalars),
        cmocka_unit_test(little_memory_means_passes_or_a_slice),
        cmocka_unit_test(a_full_check_gives_the_size_of_a_fine_error),
    };
    return cmocka_run_group_tests(tests, rig_set_up, NULL);
}
