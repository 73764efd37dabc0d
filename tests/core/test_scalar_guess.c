#include <stdlib.h>

#include "core/call/scalar_guess.h"
#include "tests/support/cmocka.h"

static unsigned short seed[3] = {1, 7, 0};

static size_t put(unsigned char *at, int64_t type, double value)
{
    size_t size = (size_t)gs_type_bits(type) / 8;
    memcpy(at, gs_scalar_of(type, value, 0).bytes, size);
    if (type == GS_R_32F) /* to the nearest, as a compiler does */
        memcpy(at, &(float){(float)value}, size);
    return size;
}

static bool guess_in(const unsigned char *memory, size_t beta_at, int64_t type,
                     struct gs_scalar_guess *guess)
{
    struct gs_scalar_bytes alpha = {.size = 8, .address = 64},
                           beta = {.size = 8, .address = 64 + beta_at};
    memcpy(alpha.bytes, memory, 8);
    memcpy(beta.bytes, memory + beta_at, 8);
    return gs_scalar_guess(&alpha, &beta, type, guess);
}

TEST(a_scalar_of_another_type_is_named)
{
    const int64_t pairs[][2] = {{GS_R_32F, GS_R_16F},  {GS_R_64F, GS_R_32F}, {GS_R_32F, GS_R_64F},
                                {GS_R_32F, GS_R_32I},  {GS_R_32I, GS_R_32F}, {GS_R_16F, GS_R_32F},
                                {GS_R_16BF, GS_R_32F}, {GS_R_64F, GS_R_16F}};
    for (size_t i = 0; i < GS_COUNT(pairs); i++) {
        for (int sign = -1; sign <= 1; sign += 2) {
            for (size_t gap = 0; gap <= 16; gap += 16) {
                int64_t written = pairs[i][0], read = pairs[i][1];
                unsigned char memory[48] = {0};
                struct gs_scalar_guess guess;
                size_t size = put(memory, written, sign);
                if (!guess_in(memory, size + gap, read, &guess))
                    fail_msg("%s as %s", gs_type_label(written), gs_type_label(read));
                assert_int_equal(guess.scalar, GS_POINTER_alpha);
                assert_true(gs_type_bits(guess.type) == gs_type_bits(written) &&
                            guess.type != read);
                assert_true(written == GS_R_16BF || guess.meant == sign);
            }
        }
    }
}

TEST(a_float_with_low_bits_is_no_half)
{
    unsigned char memory[24] = {0};
    struct gs_scalar_guess guess;
    put(memory, GS_R_32F, 0.3);
    assert_true(guess_in(memory, 8, GS_R_16F, &guess));
    assert_true((float)guess.meant == 0.3F);
}

static double honest_value(int64_t type)
{
    const double usual[] = {0, 0, 1, 1, -1, 2, 0.5, 0.125, 3, 10, 0.1, 1.5, 0.01};
    if (nrand48(seed) % 2 || type == GS_R_32I)
        return usual[nrand48(seed) % (long)GS_COUNT(usual)];
    return (erand48(seed) - 0.5) * pow(10, (double)(nrand48(seed) % (type == GS_R_16F ? 6 : 40)) -
                                               (type == GS_R_16F ? 3 : 20));
}

/* Beside each lie other scalars of its type, or any bytes at all. */
TEST(honest_scalars_raise_no_alarm)
{
    const int64_t types[] = {GS_R_16F, GS_R_32F, GS_R_64F, GS_R_32I};
    int alarms = 0;
    for (int round = 0; round < 200000; round++) {
        int64_t type = types[round % 4];
        size_t size = (size_t)gs_type_bits(type) / 8,
               beta_at = size * (size_t)(1 + nrand48(seed) % 3);
        unsigned char memory[48];
        for (size_t at = 0; at < sizeof memory; at++)
            memory[at] = (unsigned char)nrand48(seed);
        for (size_t at = 0; round / 4 % 2 && at < 32; at += size)
            put(memory + at, type, honest_value(type));
        put(memory, type, honest_value(type));
        put(memory + beta_at, type, honest_value(type));
        struct gs_scalar_guess guess;
        if (guess_in(memory, beta_at, type, &guess) && alarms++ < 12)
            print_message("%s %g as %s %g\n", gs_type_label(type), guess.read,
                          gs_type_label(guess.type), guess.meant);
    }
    assert_int_equal(alarms, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_scalar_of_another_type_is_named),
        cmocka_unit_test(a_float_with_low_bits_is_no_half),
        cmocka_unit_test(honest_scalars_raise_no_alarm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
