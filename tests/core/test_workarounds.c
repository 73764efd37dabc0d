/* Which workarounds the rules choose. That they keep a call's meaning is in tests/verify/fix. */
#include "core/call/classic.h"
#include "core/call/edit.h"
#include "core/fix/workarounds.h"
#include "tests/support/cmocka.h"

enum { N = GS_OP_N, T = GS_OP_T, ROOM = 256 << 20 };

static const struct gs_platform today = {130100, 90, 0}, old = {120205, 90, 0};

static struct gs_call product(int type, int transa, int transb, int64_t m, int64_t n, int64_t k)
{
    bool integers = type == GS_R_8I;
    struct gs_call call = gs_default_call;
    call.problem.api = GS_API_cublasGemmEx;
    gs_classic_describe(
        &(struct gs_classic_arguments){.transa = transa,
                                       .transb = transb,
                                       .m = m,
                                       .n = n,
                                       .k = k,
                                       .lda = transa ? k : m,
                                       .ldb = transb ? n : k,
                                       .ldc = m,
                                       .type_a = type,
                                       .type_b = type,
                                       .type_c = integers ? GS_R_32I : type,
                                       .algo = GS_GEMM_DEFAULT,
                                       .compute_type = integers ? GS_COMPUTE_32I : GS_COMPUTE_32F},
        &call);
    call.problem.modes.beta_is_zero = true;
    for (enum gs_pointer matrix = GS_A; matrix <= GS_D; matrix++)
        gs_edit_apply(GS_EDIT(ALIGNMENT, matrix, GS_MAX_ALIGNMENT), &call);
    return call;
}

static struct gs_workaround found[GS_MOST_WORKAROUNDS];

static int find(const struct gs_call *call, struct gs_platform platform, enum gs_purpose purpose,
                int64_t room)
{
    assert_true(gs_can_change(call));
    return gs_workarounds_find(&(struct gs_request){call, platform, purpose,
                                                    gs_defects_met(call, platform, GS_FIT_YES),
                                                    room, false},
                               found);
}

/* The operands that the first tile copies. */
static unsigned copies_of(const struct gs_call *call, int64_t room)
{
    struct gs_tiling tiling;
    gs_workaround_tile(found, call, 90, &tiling);
    assert_true(tiling.slots_bytes + found->workspace_bytes <= room);
    return gs_tile_at(&tiling, (int64_t[GS_AXES + 1]){0}).copied;
}

TEST(an_odd_vocabulary_is_padded_within_the_room_and_aligned_operands_stay_where_they_are)
{
    const struct gs_call forward = product(GS_R_16BF, T, N, 50257, 8192, 768),
                         of_inputs = product(GS_R_16BF, N, N, 768, 8192, 50257),
                         of_weights = product(GS_R_16BF, N, T, 768, 50257, 8192);
    assert_true(find(&forward, today, GS_FOR_speed, ROOM));
    assert_int_equal(copies_of(&forward, ROOM), 1 << GS_D);
    assert_true(find(&of_inputs, today, GS_FOR_speed, ROOM));
    assert_int_equal(copies_of(&of_inputs, ROOM), 1 << GS_A | 1 << GS_B);
    assert_true(find(&of_weights, today, GS_FOR_speed, ROOM));
    assert_int_equal(copies_of(&of_weights, ROOM), 1 << GS_B);
}

TEST(speed_leaves_calls_whose_copies_would_cost_more_than_they_save)
{
    const struct gs_call calls[] = {
        product(GS_R_16BF, T, N, 4096, 4096, 4096), product(GS_R_16BF, T, N, 147, 453, 99),
        product(GS_R_16BF, N, N, 6784, 2, 7434),    product(GS_R_16F, T, N, 65536, 8, 4095),
        product(GS_R_32F, N, N, 4095, 4095, 4095),  product(GS_R_8I, T, N, 4096, 4096, 4096),
    };
    for (size_t i = 0; i < GS_COUNT(calls); i++)
        assert_int_equal(find(&calls[i], today, GS_FOR_speed, ROOM), 0);
}

TEST(int8_is_transposed_and_where_tn_has_a_defect_also_cut)
{
    const struct gs_call call = product(GS_R_8I, N, N, 4096, 4096, 4096);
    assert_true(find(&call, today, GS_FOR_speed, ROOM));
    assert_int_equal(found->changes, GS_CHANGE_BIT(along_k));
    for (int i = 0, count = find(&call, old, GS_FOR_speed, ROOM); i < count; i++)
        assert_int_equal(found[i].tile[GS_SIZE_K], 1024);
}

static void assert_avoided(const char *name, const struct gs_call *call,
                           struct gs_platform platform)
{
    uint64_t defect = (uint64_t)1 << (gs_defect_named(name) - gs_defects);
    assert_true(gs_defects_met(call, platform, GS_FIT_YES) & defect);
    assert_true(find(call, platform, GS_FOR_defect, ROOM));
    assert_false(found->defects & defect);
}

static struct gs_call with_epilogue(struct gs_call call, int epilogue, int64_t batch)
{
    call.problem.api = GS_API_cublasLtMatmul, call.variant.workspace_bytes = 0;
    gs_edit_apply(GS_EDIT(EPILOGUE, .value = epilogue), &call);
    if (epilogue & GS_WITH_BIAS_POINTER)
        gs_edit_apply(GS_EDIT(ALIGNMENT, GS_POINTER_bias, GS_MAX_ALIGNMENT), &call);
    for (enum gs_pointer matrix = GS_A; matrix <= GS_D; matrix++) {
        ((struct gs_layout *)gs_layout_of(&call.problem, matrix))->batch_count = batch;
        gs_edit_apply(GS_EDIT(STRIDE, matrix, 1), &call);
    }
    call.problem.desc.bias_batch_stride = batch > 1 ? call.problem.d.rows : 0;
    return call;
}

TEST(rows_of_the_table_are_avoided_with_no_cure_of_their_own)
{
    struct gs_call call = with_epilogue(product(GS_R_16F, T, N, 64, 1, 64), GS_EPILOGUE_BIAS, 1);
    assert_avoided("thin-bias", &call, old);
    call = with_epilogue(product(GS_R_16F, T, N, 64, 64, 64), GS_EPILOGUE_RELU_BIAS, 4);
    assert_avoided("bias-stride-ignored", &call, old);
    call = with_epilogue(product(GS_R_16F, N, T, 64, 64, 1), GS_EPILOGUE_BGRADA, 1);
    assert_avoided("one-term-sums", &call, old);
    call = with_epilogue(product(GS_R_16F, N, N, 3, 3, 3), GS_EPILOGUE_DEFAULT, 4);
    assert_avoided("odd-batch-stride", &call, (struct gs_platform){110300, 80, 0});
    call = with_epilogue(product(GS_R_8I, T, N, 8, 8, 17), GS_EPILOGUE_DEFAULT, 1);
    assert_avoided("odd-int8-ld", &call, (struct gs_platform){120405, 80, 0});
    call = with_epilogue(product(GS_R_8I, T, N, 64, 64, 64), GS_EPILOGUE_BIAS, 1);
    assert_avoided("int8-epilogue", &call, (struct gs_platform){130300, 100, 0});
    call = with_epilogue(product(GS_R_16F, T, N, 64, 64, 64), GS_EPILOGUE_DEFAULT, 1);
    call.problem.modes.in_place = call.problem.modes.beta_is_zero = false, call.problem.c.ld = 0;
    assert_avoided("broadcast-c", &call, today);
}

TEST(a_defect_that_no_change_avoids_has_no_workaround)
{
    struct gs_call call = with_epilogue(product(GS_R_8I, T, N, 64, 64, 64), GS_EPILOGUE_DEFAULT, 1);
    assert_true(gs_defects_met(&call, old, GS_FIT_YES));
    assert_int_equal(find(&call, old, GS_FOR_defect, ROOM), 0);
}

TEST(huge_sizes_find_tiles_or_nothing)
{
    const int64_t huge = INT32_MAX - 64;
    const struct gs_call calls[] = {product(GS_R_8I, T, N, huge, 3, 33),
                                    product(GS_R_8I, N, N, 3, 3, huge),
                                    product(GS_R_8I, N, T, 200001, 200001, 200001)};
    for (size_t i = 0; i < GS_COUNT(calls); i++)
        for (int count = find(&calls[i], today, GS_FOR_refusal, ROOM); count > 0; count--) {
            found[0] = found[count - 1];
            copies_of(&calls[i], ROOM);
        }
}

TEST(no_room_makes_a_tile_too_large_for_the_kernels)
{
    const struct gs_call call = product(GS_R_8I, N, T, 200001, 200001, 33);
    int count = find(&call, today, GS_FOR_refusal, (int64_t)64 << 30);
    assert_true(count > 0);
    while (count-- > 0) {
        struct gs_tiling tiling;
        gs_workaround_tile(&found[count], &call, 90, &tiling);
        assert_true(tiling.slots_bytes <= INT32_MAX);
    }
}

TEST(a_c_with_no_layout_is_not_lost)
{
    struct gs_call call =
        with_epilogue(product(GS_R_16F, T, N, 63, 64, 64), GS_EPILOGUE_DEFAULT, 1);
    call.problem.c = gs_default_call.problem.c;
    assert_true(gs_can_change(&call));
    call.problem.modes.beta_is_zero = false;
    assert_false(gs_can_change(&call));
}

TEST(the_heuristics_are_asked_only_if_some_split_of_a_small_output_loses_terms)
{
    for (int64_t k = 1; k < 20000; k++) {
        struct gs_call call = product(GS_R_16BF, T, N, 64, 64, k);
        bool asks = gs_defects_met(&call, today, GS_FIT_BY_ALGORITHM), loses = false;
        for (int splits = 2; splits <= 256; splits++)
            loses |= k > splits && k % splits && k / splits % 64 == 0;
        assert_int_equal(asks, loses);
        call = product(GS_R_16BF, N, T, 14336, 4096, k);
        assert_false(gs_defects_met(&call, today, GS_FIT_BY_ALGORITHM));
    }
    const struct gs_call of_tokens = product(GS_R_16BF, T, N, 4096, 777, 14336);
    assert_false(gs_defects_met(&of_tokens, today, GS_FIT_BY_ALGORITHM));
}

TEST(no_trial_touches_the_programs_counters)
{
    struct gs_call call = product(GS_R_16BF, T, N, 256, 256, 256);
    assert_true(gs_can_be_invariant(&call));
    call.problem.desc.atomic_sync_in_counters_pointer = 1;
    assert_false(gs_can_be_invariant(&call));
    call.problem.desc.atomic_sync_in_counters_pointer = 0;
    call.problem.desc.atomic_sync_out_counters_pointer = 1;
    assert_false(gs_can_be_invariant(&call));
}

TEST(invariance_keeps_no_defect_that_is_to_be_cured)
{
    struct gs_call call = product(GS_R_8F_E4M3, T, N, 256, 256, 256);
    call.problem.api = GS_API_cublasLtMatmul, call.problem.desc.epilogue = GS_EPILOGUE_GELU;
    call.problem.c.type = call.problem.d.type = GS_R_16BF, call.problem.modes.beta_is_zero = false;
    assert_true(find(&call, old, GS_FOR_defect, ROOM));
    assert_true(find(&call, old, GS_FOR_invariance, ROOM));
    assert_true(found->defects);
    const struct gs_request request = {&call, old, GS_FOR_invariance, found->defects, ROOM, true};
    assert_int_equal(gs_workarounds_find(&request, found), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_room_makes_a_tile_too_large_for_the_kernels),
        cmocka_unit_test(a_c_with_no_layout_is_not_lost),
        cmocka_unit_test(the_heuristics_are_asked_only_if_some_split_of_a_small_output_loses_terms),
        cmocka_unit_test(
            an_odd_vocabulary_is_padded_within_the_room_and_aligned_operands_stay_where_they_are),
        cmocka_unit_test(speed_leaves_calls_whose_copies_would_cost_more_than_they_save),
        cmocka_unit_test(int8_is_transposed_and_where_tn_has_a_defect_also_cut),
        cmocka_unit_test(rows_of_the_table_are_avoided_with_no_cure_of_their_own),
        cmocka_unit_test(a_defect_that_no_change_avoids_has_no_workaround),
        cmocka_unit_test(huge_sizes_find_tiles_or_nothing),
        cmocka_unit_test(no_trial_touches_the_programs_counters),
        cmocka_unit_test(invariance_keeps_no_defect_that_is_to_be_cured),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
