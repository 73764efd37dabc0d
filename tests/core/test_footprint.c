#include <stdlib.h>

#include "core/call/footprint.h"
#include "tests/support/cmocka.h"

enum { ROOM = 4096 };

static unsigned short seed[3] = {6, 6, 6};

static int below(int limit)
{
    return (int)(nrand48(seed) % limit);
}

static struct gs_footprint random_footprint(void)
{
    int width = 1 + below(6);
    return (struct gs_footprint){.start = below(120),
                                 .width = width,
                                 .pitch = below(2) ? 12 : width + below(12),
                                 .lines = 1 + below(5),
                                 .stride = below(2) ? 6 : below(70),
                                 .count = 1 + below(4)};
}

static void mark(const struct gs_footprint *footprint, unsigned char counts[ROOM])
{
    for (int matrix = 0; matrix < footprint->count; matrix++)
        for (int line = 0; line < footprint->lines; line++)
            for (int byte = 0; byte < footprint->width; byte++)
                counts[(int)(footprint->start + matrix * footprint->stride +
                             line * footprint->pitch) +
                       byte]++;
}

TEST(overlap_agrees_with_marking_every_byte)
{
    int overlapping = 0;
    for (int round = 0; round < 50000; round++) {
        struct gs_footprint left = random_footprint(), right = random_footprint();
        unsigned char lefts[ROOM] = {0}, rights[ROOM] = {0};
        mark(&left, lefts);
        mark(&right, rights);
        bool both = false, twice = false;
        for (int byte = 0; byte < 512; byte++) {
            both |= lefts[byte] && rights[byte];
            twice |= lefts[byte] > 1;
        }
        int64_t steps = 1000;
        assert_int_equal(gs_footprints_overlap(&left, &right, &steps), both);
        assert_int_equal(gs_footprint_overlaps_itself(&left, &steps), twice);
        overlapping += both;
    }
    assert_in_range(overlapping, 10000, 40000);
}

static struct gs_call product(int api, struct gs_group shape, float beta)
{
    struct gs_call call = gs_default_call;
    call.problem.api = api;
    call.problem.a.type = call.problem.b.type = call.problem.c.type = GS_R_16F;
    call.problem.desc.scale_type = GS_R_32F;
    gs_problem_set_shape(&call.problem, &shape);
    call.pointers = (struct gs_pointers){(void *)0x10000, (void *)0x20000, (void *)0x30000,
                                         .d = (void *)0x40000};
    call.alpha.known = call.beta.known = true;
    memcpy(call.alpha.bytes, &(float){1}, sizeof(float));
    memcpy(call.beta.bytes, &beta, sizeof beta);
    return call;
}

/* From the pointer to the end; 0 if the call does not touch it. */
static int64_t reach(const struct gs_call *call, enum gs_pointer pointer)
{
    struct gs_footprint footprints[GS_MOST_FOOTPRINTS];
    int64_t found = 0;
    for (int i = gs_footprints(call, footprints) - 1; i >= 0; i--)
        if (footprints[i].pointer == pointer)
            found = (int64_t)(gs_footprint_end(&footprints[i]) -
                              (uintptr_t)gs_pointer_of(call, pointer));
    return found;
}

static const struct gs_group shape = {GS_OP_T,   GS_OP_N,  .m = 5,   .n = 3,   .k = 7,
                                      .lda = 10, .ldb = 8, .ldc = 6, .size = 1};

TEST(the_last_column_ends_at_its_last_row)
{
    struct gs_call call = product(GS_API_cublasLtMatmul, shape, 1);
    assert_int_equal(reach(&call, GS_POINTER_a), 2 * (4 * 10 + 7));
    assert_int_equal(reach(&call, GS_POINTER_b), 2 * (2 * 8 + 7));
    assert_int_equal(reach(&call, GS_POINTER_c), 2 * (2 * 6 + 5));
    call.problem.c.ld = 0; /* one column for all */
    assert_int_equal(reach(&call, GS_POINTER_c), 2 * 5);
}

TEST(operands_that_are_not_read_have_none)
{
    struct gs_call call = product(GS_API_cublasLtMatmul, shape, -0.0F);
    assert_int_equal(reach(&call, GS_POINTER_c), 0);
    memset(call.alpha.bytes, 0, sizeof call.alpha.bytes);
    assert_int_equal(reach(&call, GS_POINTER_a), 0);
    assert_int_equal(reach(&call, GS_POINTER_d), 2 * (2 * 6 + 5));
    call.pointers.bias = (void *)0x50000;
    assert_int_equal(reach(&call, GS_POINTER_bias), 0);
}

TEST(epilogues_have_their_own_sizes)
{
    struct gs_call call = product(GS_API_cublasLtMatmul, shape, 0);
    call.pointers.bias = (void *)0x50000;
    call.pointers.epilogue_aux = (void *)0x60000;
    call.problem.desc.epilogue = GS_EPILOGUE_RELU_AUX_BIAS;
    call.problem.desc.epilogue_aux_ld = 128;
    assert_int_equal(reach(&call, GS_POINTER_bias), 2 * 5);
    assert_int_equal(reach(&call, GS_POINTER_epilogue_aux), 2 * 128 / 8 + 1);
    call.problem.desc.epilogue = GS_EPILOGUE_BGRADB;
    assert_int_equal(reach(&call, GS_POINTER_bias), 2 * 3);
}

TEST(a_negative_stride_reaches_below_the_pointer)
{
    struct gs_group batch = shape;
    batch.size = 3;
    struct gs_call call = product(GS_API_cublasGemmStridedBatchedEx, batch, 0);
    struct gs_footprint footprints[GS_MOST_FOOTPRINTS];
    call.problem.a.strided_batch_offset = -100;
    assert_int_equal(gs_footprints(&call, footprints), 3);
    assert_true(footprints[0].start == 0x10000 - 400);
    assert_int_equal(reach(&call, GS_POINTER_a), 2 * (4 * 10 + 7));
}

TEST(invalid_sizes_are_left_to_the_library)
{
    struct gs_call call = product(GS_API_cublasGemmEx, shape, 0);
    struct gs_footprint footprints[GS_MOST_FOOTPRINTS];
    call.problem.a.ld = 6;
    assert_int_equal(gs_footprints(&call, footprints), -1);
}

TEST(scales_of_an_unknown_mode_do_not_pass_as_checked)
{
    struct gs_call call = product(GS_API_cublasLtMatmul, shape, 0);
    struct gs_footprint footprints[GS_MOST_FOOTPRINTS];
    call.pointers.b_scale = (void *)0x50000;
    call.problem.desc.b_scale_mode = GS_SCALE_OUTER_VEC_32F;
    assert_int_equal(reach(&call, GS_POINTER_b_scale), 4 * 3);
    call.problem.desc.b_scale_mode = 99;
    assert_int_equal(gs_footprints(&call, footprints), -1);
}

TEST(scalars_with_a_batch_stride_do_not_pass_as_checked)
{
    struct gs_call call = product(GS_API_cublasLtMatmul, shape, 0);
    struct gs_footprint footprints[GS_MOST_FOOTPRINTS];
    call.problem.desc.batch_invariance_flags = 4;
    assert_true(gs_footprints(&call, footprints) > 0);
    call.problem.desc.alpha_batch_stride = 1;
    assert_int_equal(gs_footprints(&call, footprints), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(overlap_agrees_with_marking_every_byte),
        cmocka_unit_test(the_last_column_ends_at_its_last_row),
        cmocka_unit_test(operands_that_are_not_read_have_none),
        cmocka_unit_test(epilogues_have_their_own_sizes),
        cmocka_unit_test(a_negative_stride_reaches_below_the_pointer),
        cmocka_unit_test(invalid_sizes_are_left_to_the_library),
        cmocka_unit_test(scales_of_an_unknown_mode_do_not_pass_as_checked),
        cmocka_unit_test(scalars_with_a_batch_stride_do_not_pass_as_checked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
