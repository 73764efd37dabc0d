#include "tests/core/problems.h"
#include "tests/support/cmocka.h"

static void expect_decoded(int type, uint64_t raw, double expected)
{
    double value = gs_type_decode(gs_type_of(type), raw);
    bool same =
        isnan(expected) ? isnan(value) : value == expected && !signbit(value) == !signbit(expected);
    if (!same)
        fail_msg("%s %#lx is %g, not %g", gs_type_label(type), raw, value, expected);
}

TEST(floats_and_doubles_decode_as_the_processor_reads_them)
{
    uint64_t seed = 1;
    for (int i = 0; i < 100000; i++) {
        /* Some are shifted down, to reach the subnormals. */
        uint64_t raw = next_random(&seed) >> (i % 4 ? 0 : i % 61);
        float single;
        double wide;
        memcpy(&single, &raw, sizeof single);
        memcpy(&wide, &raw, sizeof wide);
        expect_decoded(GS_R_32F, raw, single);
        expect_decoded(GS_R_64F, raw, wide);
    }
}

TEST(bf16_and_e5m2_are_the_top_halves_of_f32_and_f16)
{
    for (uint32_t raw = 0; raw <= UINT16_MAX; raw++)
        expect_decoded(GS_R_16BF, raw, gs_type_decode(gs_type_of(GS_R_32F), raw << 16));
    for (uint32_t raw = 0; raw <= UINT8_MAX; raw++)
        expect_decoded(GS_R_8F_E5M2, raw, gs_type_decode(gs_type_of(GS_R_16F), raw << 8));
}

/* The limits in IEEE 754 and in the Open Compute Project's FP8 and MX specifications. */
TEST(narrow_types_have_their_published_limits)
{
    static const struct {
        int type;
        uint64_t raw;
        double value;
    } cases[] = {
        {GS_R_16F, 0x3c00, 1},
        {GS_R_16F, 0x7bff, 65504},
        {GS_R_16F, 0x0001, 0x1p-24},
        {GS_R_16F, 0xfc00, -INFINITY},
        {GS_R_16F, 0x7c01, NAN},
        {GS_R_16F, 0x8000, -0.0},
        {GS_R_8F_E4M3, 0x7e, 448},
        {GS_R_8F_E4M3, 0x78, 256},
        {GS_R_8F_E4M3, 0x7f, NAN},
        {GS_R_8F_E4M3, 0xff, NAN},
        {GS_R_8F_E4M3, 0x81, -0x1p-9},
        {GS_R_8F_E5M2, 0x7b, 57344},
        {GS_R_8F_UE8M0, 0, 0x1p-127},
        {GS_R_8F_UE8M0, 127, 1},
        {GS_R_8F_UE8M0, 254, 0x1p127},
        {GS_R_8F_UE8M0, 255, NAN},
        {GS_R_6F_E2M3, 0x1f, 7.5},
        {GS_R_6F_E2M3, 0x21, -0.125},
        {GS_R_6F_E3M2, 0x1f, 28},
        {GS_R_6F_E3M2, 0x01, 0.0625},
        {GS_R_4F_E2M1, 0x7, 6},
        {GS_R_4F_E2M1, 0x9, -0.5},
        {GS_R_4I, 0x8, -8},
        {GS_R_4U, 0xff, 15},
        {GS_R_8I, 0x80, -128},
        {GS_R_8U, 0x80, 128},
        {GS_R_32I, 0xffffffff, -1},
        {GS_R_32U, 0xffffffff, 4294967295},
        {GS_R_64I, 1ull << 63, -0x1p63},
        {GS_R_64U, 1ull << 63, 0x1p63},
    };
    for (size_t i = 0; i < GS_COUNT(cases); i++)
        expect_decoded(cases[i].type, cases[i].raw, cases[i].value);
}

TEST(an_unknown_type_has_no_size_name_or_value)
{
    static const int64_t unknown[] = {GS_TYPE_UNSET, 255, INT64_MIN, (1ll << 32) + GS_R_16F};
    for (size_t i = 0; i < GS_COUNT(unknown); i++) {
        assert_int_equal(gs_type_bits(unknown[i]), 0);
        assert_null(gs_type_label(unknown[i]));
        assert_null(gs_enum_name(GS_SET_TYPE, unknown[i]));
        assert_true(isnan(gs_type_decode(gs_type_of(unknown[i]), 1)));
    }
}

TEST(a_complex_scalar_has_two_parts)
{
    const float given[] = {1.5f, -2};
    struct gs_scalar scalar = {.known = true};
    double parts[2];
    memcpy(scalar.bytes, given, sizeof given);
    gs_scalar_decode(&scalar, GS_C_32F, parts);
    assert_true(parts[0] == 1.5 && parts[1] == -2);
    gs_scalar_decode(&scalar, GS_R_32F, parts);
    assert_true(parts[0] == 1.5 && parts[1] == 0);
    assert_int_equal(gs_type_bits(GS_C_32F), 64);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(floats_and_doubles_decode_as_the_processor_reads_them),
        cmocka_unit_test(bf16_and_e5m2_are_the_top_halves_of_f32_and_f16),
        cmocka_unit_test(narrow_types_have_their_published_limits),
        cmocka_unit_test(an_unknown_type_has_no_size_name_or_value),
        cmocka_unit_test(a_complex_scalar_has_two_parts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
