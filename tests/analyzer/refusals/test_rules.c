/* The rules against what a real cuBLAS answered, and their own consistency. */
#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

#include "analyzer/refusals/diagnosis.h"
#include "analyzer/replay/search.h"
#include "tests/analyzer/refusals/generator.h"
#include "tests/analyzer/refusals/outcomes.h"
#include "tests/support/cmocka.h"

static const struct gs_platform hopper = {GS_LIBRARY_VERSION(13, 1, 0), 90, 0};

static const struct gs_platform platforms[] = {
    {130100, 90, 0}, {111103, 75, 0}, {120804, 100, 0}, {120901, 89, 0}, {0}};

struct tally {
    int refused, explained, suspected, accepted, blamed;
};

static void judge(const struct outcome *outcome, struct tally *tally)
{
    struct gs_pool pool = {0};
    struct gs_diagnosis diagnosis = {outcome->call, hopper, &pool, .needs = outcome->needs};
    int status = outcome->status;
    gs_diagnose(&diagnosis);
    *(status ? &tally->refused : &tally->accepted) += 1;
    *(status ? &tally->explained : &tally->blamed) += gs_certain_fault(&diagnosis) != NULL;
    for (int i = 0; status && diagnosis.count == 0 && gs_diagnose_suspect(&diagnosis, i); i++)
        continue;
    tally->suspected += status && diagnosis.count > 0 && !gs_certain_fault(&diagnosis);
    gs_pool_clear(&pool);
}

TEST(recorded_refusals_have_causes_that_accepted_calls_lack)
{
    gzFile file = gzopen(OUTCOMES_PATH, "r");
    assert_non_null(file);
    struct tally tally = {0};
    char line[8192];
    while (gzgets(file, line, sizeof line)) {
        struct outcome outcome;
        if (*line == '#' || strstr(line, " - fault"))
            continue;
        assert_true(outcome_read(line, &outcome));
        judge(&outcome, &tally);
        free((void *)outcome.call.problem.groups);
    }
    gzclose(file);
    print_message("%d refused: %d break a rule, %d have a suspect; %d accepted: %d break a rule\n",
                  tally.refused, tally.explained, tally.suspected, tally.accepted, tally.blamed);
    assert_true(tally.refused > 1000);
    assert_true(tally.explained + tally.suspected >= 0.998 * tally.refused);
    assert_true(tally.explained >= 0.99 * tally.refused);
    assert_true(tally.blamed <= 0.002 * tally.accepted);
}

TEST(a_mended_call_breaks_no_rule)
{
    for (uint32_t index = 0; index < 50000; index++) {
        struct configuration made;
        struct gs_pool pool = {0};
        generate(3, index, &made);
        struct gs_diagnosis first = {made.asks && index % 2 ? made.query : made.call,
                                     platforms[index % GS_COUNT(platforms)], .pool = &pool};
        gs_diagnose(&first);
        struct gs_diagnosis second = {first.call, first.platform, .pool = &pool};
        gs_diagnose(&second);
        if (second.count > 0)
            fail_msg("configuration %u is left with: %s", index, second.faults->cause);
        gs_pool_clear(&pool);
    }
}

static void assert_same_call(const struct gs_call *left, const struct gs_call *right)
{
    assert_true(gs_problem_equal(&left->problem, &right->problem));
    assert_memory_equal(&left->variant, &right->variant, sizeof left->variant);
    assert_memory_equal(&left->alpha, &right->alpha, sizeof left->alpha);
    assert_memory_equal(&left->beta, &right->beta, sizeof left->beta);
}

TEST(an_outcome_is_read_as_it_was_written)
{
    for (uint32_t index = 0; index < 2000; index++) {
        struct configuration made;
        generate(6, index, &made);
        struct outcome written = {index,
                                  15,
                                  made.asks && index % 2 ? made.query : made.call,
                                  {true, 1, {2, 4, 8, 16}}},
                       read;
        char line[8192] = "";
        FILE *file = fmemopen(line, sizeof line, "w");
        outcome_write(file, &written);
        fclose(file);
        assert_true(outcome_read(line, &read));
        assert_same_call(&read.call, &written.call);
        assert_true(read.status == 15 && read.needs.unfit && read.needs.alignment[3] == 16);
        free((void *)read.call.problem.groups);
    }
}

/* So no rule, suspect or setting changes a call behind the list's back. */
TEST(the_edits_of_a_diagnosis_lead_to_its_call)
{
    int edited = 0, edited_groups = 0;
    for (uint32_t index = 0; index < 50000; index++) {
        struct configuration made;
        struct gs_pool pool = {0};
        generate(5, index, &made);
        struct gs_call call = made.asks && index % 2 ? made.query : made.call;
        struct gs_diagnosis diagnosis = {call, platforms[index % GS_COUNT(platforms)],
                                         .pool = &pool};
        gs_diagnose(&diagnosis);
        for (int i = 0; index % 3 == 1 && gs_diagnose_suspect(&diagnosis, i); i++)
            continue;
        for (int i = 0; index % 3 == 2 && gs_try_setting(&diagnosis, i); i++)
            continue;
        struct gs_group groups[MAX_GROUPS];
        assert_false(diagnosis.fix.overflowed);
        gs_fix_apply(&diagnosis.fix, &call, groups);
        assert_same_call(&call, &diagnosis.call);
        for (int i = 0; i < diagnosis.count; i++)
            assert_true(*diagnosis.faults[i].fix);
        edited += diagnosis.fix.count > 0;
        edited_groups += diagnosis.fix.count > 0 && call.problem.group_count > 0;
        gs_pool_clear(&pool);
    }
    assert_true(edited > 20000 && edited_groups > 50);
}

/* A trace may hold any number anywhere. The sanitizers judge this too. */
TEST(extreme_values_get_whole_sentences)
{
    static const int64_t extremes[] = {INT64_MIN, INT32_MIN,        -1,       0, 7,
                                       INT32_MAX, (int64_t)1 << 40, INT64_MAX};
    unsigned short random[3] = {1, 2, 3};
    for (uint32_t index = 0; index < 30000; index++) {
        struct configuration made;
        struct gs_pool pool = {0};
        generate(4, index, &made);
        int64_t *values = (int64_t *)&made.call.problem.desc;
        size_t count =
            (offsetof(struct gs_problem, group_count) - offsetof(struct gs_problem, desc)) /
            sizeof *values;
        for (int i = 0; i < 4; i++) {
            size_t field = (size_t)nrand48(random) % count;
            values[field] = extremes[(size_t)nrand48(random) % GS_COUNT(extremes)];
        }
        struct gs_diagnosis diagnosis = {made.call, hopper, .pool = &pool};
        gs_diagnose(&diagnosis);
        for (int i = 0; gs_diagnose_suspect(&diagnosis, i); i++)
            continue;
        for (const struct gs_fault *fault = diagnosis.faults;
             fault < diagnosis.faults + diagnosis.count; fault++)
            assert_true(fault->cause[strlen(fault->cause) - 1] == '.' &&
                        fault->fix[strlen(fault->fix) - 1] == '.');
        gs_pool_clear(&pool);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(recorded_refusals_have_causes_that_accepted_calls_lack),
        cmocka_unit_test(a_mended_call_breaks_no_rule),
        cmocka_unit_test(an_outcome_is_read_as_it_was_written),
        cmocka_unit_test(the_edits_of_a_diagnosis_lead_to_its_call),
        cmocka_unit_test(extreme_values_get_whole_sentences),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
