#include <stdlib.h>

#include "core/base/histogram.h"
#include "tests/core/problems.h"
#include "tests/support/cmocka.h"

enum { SAMPLES = 2001 };

static uint64_t random_duration(uint64_t *seed)
{
    uint64_t bits = next_random(seed);
    return next_random(seed) >> (20 + bits % 44);
}

static int compare(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

TEST(quantiles_are_within_half_a_bucket_and_the_sum_is_exact)
{
    struct gs_histogram histogram = {0};
    uint64_t samples[SAMPLES], sum = 0, seed = 4;
    for (int i = 0; i < SAMPLES; i++) {
        sum += samples[i] = random_duration(&seed);
        assert_true(gs_histogram_add(&histogram, samples[i]));
    }
    qsort(samples, SAMPLES, sizeof *samples, compare);
    for (size_t eighth = 0; eighth <= 8; eighth++) {
        uint64_t exact = samples[(SAMPLES - 1) / 8 * eighth];
        assert_in_range(gs_histogram_quantile(&histogram, (double)eighth / 8), exact - exact / 128,
                        exact + exact / 128);
    }
    assert_int_equal(histogram.sum_ns, sum);
    assert_int_equal(histogram.count, SAMPLES);
    gs_histogram_clear(&histogram);
    assert_int_equal(gs_histogram_quantile(&histogram, 0.5), 0);
}

TEST(merged_parts_equal_the_whole)
{
    struct gs_histogram whole = {0}, merged = {0}, part = {0};
    uint64_t seed = 5;
    for (int i = 0; i < SAMPLES; i++) {
        uint64_t ns = random_duration(&seed);
        assert_true(gs_histogram_add(&whole, ns) && gs_histogram_add(&part, ns));
        if (i % 100 == 0) {
            assert_true(gs_histogram_merge(&merged, &part));
            gs_histogram_clear(&part);
        }
    }
    assert_int_equal(merged.size, whole.size);
    assert_memory_equal(merged.buckets, whole.buckets, whole.size * sizeof *whole.buckets);
    assert_int_equal(merged.sum_ns, whole.sum_ns);
    gs_histogram_clear(&whole);
    gs_histogram_clear(&merged);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quantiles_are_within_half_a_bucket_and_the_sum_is_exact),
        cmocka_unit_test(merged_parts_equal_the_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
