#include <string.h>

#include "core/base/util.h"
#include "core/run/options.h"
#include "tests/support/cmocka.h"

static bool parse(const char *flag, const char *text, struct gs_options *options)
{
    for (size_t i = 0; i < gs_option_count; i++)
        if (strcmp(gs_option_table[i].flag, flag) == 0)
            return gs_option_parse(&gs_option_table[i], text, options);
    fail_msg("no option %s", flag);
    return false;
}

TEST(the_defaults_are_the_documented_ones)
{
    struct gs_options options;
    gs_options_reset(&options);
    assert_string_equal(options.out, "gemmscope-traces");
    assert_int_equal(options.verify, GS_VERIFY_OFF);
    assert_int_equal(options.timing, GS_TIMING_SAMPLED);
    assert_false(options.command_line);
    assert_true(options.max_size == 256 && options.verify_budget == 0);
}

TEST(each_option_takes_its_own_default_and_bare_value)
{
    struct gs_options options;
    for (const struct gs_option *row = gs_option_table; row < gs_option_table + gs_option_count;
         row++) {
        assert_true(!row->fallback || gs_option_parse(row, row->fallback, &options));
        assert_true(!row->bare || gs_option_parse(row, row->bare, &options));
        assert_ptr_equal(strstr(row->variable, "GEMMSCOPE_"), row->variable);
    }
}

TEST(values_reach_their_members)
{
    struct gs_options options = {0};
    assert_true(parse("verify", "full", &options) && parse("timing", "off", &options));
    assert_true(parse("clock", "events", &options) && parse("verify-budget", "2.5", &options));
    assert_int_equal(options.verify, GS_VERIFY_FULL);
    assert_int_equal(options.timing, GS_TIMING_OFF);
    assert_int_equal(options.clock, GS_CLOCK_EVENTS);
    assert_true(options.verify_budget == 2.5);
}

TEST(a_bad_value_changes_nothing)
{
    static const char *const cases[][2] = {
        {"verify", "o"},     {"verify", "off|on"}, {"verify", ""},     {"timing", "ALL"},
        {"max-size", "3"},   {"max-size", "nan"},  {"max-size", "8M"}, {"max-size", ""},
        {"max-size", "1e9"}, {"max-size", "8,5"},  {"out", ""},
    };
    struct gs_options options, before;
    gs_options_reset(&options);
    memcpy(&before, &options, sizeof before);
    for (size_t i = 0; i < GS_COUNT(cases); i++) {
        assert_false(parse(cases[i][0], cases[i][1], &options));
        assert_memory_equal(&options, &before, sizeof before);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_defaults_are_the_documented_ones),
        cmocka_unit_test(each_option_takes_its_own_default_and_bare_value),
        cmocka_unit_test(values_reach_their_members),
        cmocka_unit_test(a_bad_value_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
