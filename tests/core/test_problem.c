#include "core/call/label.h"
#include "tests/core/problems.h"
#include "tests/support/cmocka.h"

#define INT8_PROBLEM plain_problem(GS_API_cublasGemmEx, GS_R_8I, GS_R_32I, GS_COMPUTE_32I)

static struct gs_problem fp8_problem(void)
{
    struct gs_problem problem =
        plain_problem(GS_API_cublasLtMatmul, GS_R_8F_E4M3, GS_R_16BF, GS_COMPUTE_32F);
    problem.b.type = GS_R_8F_E5M2;
    problem.desc.epilogue = GS_EPILOGUE_GELU_BIAS;
    problem.desc.bias_pointer = problem.desc.fast_accum = 1;
    problem.d.order = GS_ORDER_ROW;
    return problem;
}

static struct gs_problem bare_problem(int api)
{
    struct gs_problem problem = gs_default_call.problem;
    problem.api = api;
    return problem;
}

static void expect_id(struct gs_problem problem, const char *expected)
{
    char id[GS_ID_SIZE];
    gs_problem_id(&problem, id);
    assert_string_equal(id, expected);
}

static void expect_label(struct gs_problem problem, const char *expected)
{
    struct gs_label label;
    gs_problem_label(&problem, &label);
    assert_string_equal(label.whole, expected);
}

/* Users keep ids in lists of accepted findings: these must hold in every release. */
TEST(ids_never_change)
{
    expect_id(INT8_PROBLEM, "5bdcebac");
    expect_id(fp8_problem(), "7ec7961d");
    expect_id(grouped_problem(), "b4bf1e39");
    expect_id(bare_problem(GS_API_cublasCreate_v2), "c5378105");
}

TEST(every_value_enters_the_hash_and_the_comparison)
{
    enum { VALUES = offsetof(struct gs_problem, group_count) / sizeof(int64_t) };
    const struct gs_problem base = INT8_PROBLEM;
    uint64_t hashes[VALUES + 1] = {gs_problem_hash(&base)};
    for (size_t i = 0; i < VALUES; i++) {
        struct gs_problem changed = base;
        ((int64_t *)&changed)[i]++;
        assert_false(gs_problem_equal(&base, &changed));
        hashes[i + 1] = gs_problem_hash(&changed);
        assert_not_in_set(hashes[i + 1], hashes, i + 1);
    }
}

TEST(groups_count_by_value_and_in_order)
{
    struct gs_problem base = grouped_problem(), other = base;
    struct gs_group copy[] = {base.groups[0], base.groups[1]};
    struct gs_group swapped[] = {base.groups[1], base.groups[0]};
    other.groups = copy;
    assert_true(gs_problem_equal(&base, &other));
    assert_int_equal(gs_problem_hash(&base), gs_problem_hash(&other));
    other.groups = swapped;
    assert_false(gs_problem_equal(&base, &other));
    assert_int_not_equal(gs_problem_hash(&base), gs_problem_hash(&other));
}

TEST(flops_follow_shape_batch_groups_and_complexity)
{
    struct gs_problem problem = INT8_PROBLEM;
    assert_true(gs_problem_flops(&problem) == 2.0 * 100 * 32 * 12800);
    problem.a.type = GS_C_32F;
    problem.d.batch_count = 3;
    assert_true(gs_problem_flops(&problem) == 8.0 * 100 * 32 * 12800 * 3);
    problem.api = GS_API_cublasLtMatrixTransform;
    assert_true(gs_problem_flops(&problem) == 0);
    problem = grouped_problem();
    assert_true(gs_problem_flops(&problem) == 2.0 * (8 * 4 * 2 * 3 + 5 * 6 * 7 * 2));
    assert_int_equal(gs_problem_shape(&problem).batch, 5);
}

TEST(alignment_is_the_lowest_set_bit_up_to_256)
{
    assert_int_equal(gs_alignment_of(NULL), 0);
    assert_int_equal(gs_alignment_of((void *)0x1001), 1);
    assert_int_equal(gs_alignment_of((void *)0x1030), 16);
    assert_int_equal(gs_alignment_of((void *)0x1000), 256);
}

TEST(flags_for_emulation_hide_no_math_mode)
{
    struct gs_problem problem =
        plain_problem(GS_API_cublasGemmEx, GS_R_32F, GS_R_32F, GS_COMPUTE_32F);
    problem.modes.math_mode = GS_FP32_EMULATED_BF16X9_MATH | GS_FP64_EMULATED_FIXEDPOINT_MATH;
    expect_label(problem, "cublasGemmEx TN 100x32x12800 f32 -> f32 (bf16x9)");
    problem.modes.math_mode |= GS_TF32_TENSOR_OP_MATH;
    assert_int_equal(gs_single_math_mode(&problem), GS_TF32_TENSOR_OP_MATH);
    expect_label(problem, "cublasGemmEx TN 100x32x12800 f32 -> f32 (tf32)");
}

TEST(labels_say_what_sets_a_problem_apart)
{
    expect_label(INT8_PROBLEM, "cublasGemmEx TN 100x32x12800 i8 -> i32");
    expect_label(fp8_problem(), "cublasLtMatmul TN 100x32x12800 e4m3 x e5m2 -> bf16 (fast sums) "
                                "gelu_bias row-order");
    expect_label(grouped_problem(),
                 "cublasSgemmGroupedBatched NT 2 groups, first 8x4x2 f32 -> f32");
    expect_label(bare_problem(GS_API_cublasLtCreate), "cublasLtCreate");

    struct gs_problem problem =
        plain_problem(GS_API_cublasSgemmBatched, GS_R_32F, GS_R_32F, GS_COMPUTE_32F);
    problem.modes.math_mode = GS_TF32_TENSOR_OP_MATH;
    problem.d.batch_count = 8;
    expect_label(problem, "cublasSgemmBatched TN 100x32x12800 batch 8 f32 -> f32 (tf32)");
    problem.modes.folded = true;
    expect_label(problem, "cublasSgemmBatched other shapes");
}

TEST(labels_show_unknown_values_as_numbers)
{
    struct gs_problem problem = plain_problem(GS_API_cublasLtMatmul, 77, GS_R_32F, 99);
    problem.desc.transb = 9;
    problem.desc.epilogue = 4096;
    expect_label(problem, "cublasLtMatmul T? 100x32x12800 type77 -> f32 epilogue4096");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ids_never_change),
        cmocka_unit_test(every_value_enters_the_hash_and_the_comparison),
        cmocka_unit_test(groups_count_by_value_and_in_order),
        cmocka_unit_test(flops_follow_shape_batch_groups_and_complexity),
        cmocka_unit_test(alignment_is_the_lowest_set_bit_up_to_256),
        cmocka_unit_test(flags_for_emulation_hide_no_math_mode),
        cmocka_unit_test(labels_say_what_sets_a_problem_apart),
        cmocka_unit_test(labels_show_unknown_values_as_numbers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
