/* The rules against what a real cuBLAS answered, and their own consistency. */
#include <stdio.h>
#include <stdlib.h>

#include "analyzer/refusals/diagnosis.h"
#include "tests/analyzer/refusals/generator.h"
#include "tests/support/cmocka.h"

static const struct gs_platform hopper = {GS_LIBRARY_VERSION(13, 1, 0), 90};

struct tally {
    int refused, explained, suspected, accepted, blamed;
};

static void judge(const struct configuration *made, const char *id, int status,
                  struct gs_algo_needs needs, struct tally *tally)
{
    char query_id[GS_ID_SIZE], call_id[GS_ID_SIZE];
    gs_problem_id(&made->query.problem, query_id);
    gs_problem_id(&made->call.problem, call_id);
    bool was_query = made->asks && strcmp(id, query_id) == 0;
    /* If this fails, the generator has changed, and the outcomes must be recorded again. */
    assert_string_equal(id, was_query ? query_id : call_id);

    struct gs_pool pool = {0};
    struct gs_diagnosis diagnosis = {was_query ? made->query : made->call, hopper, .pool = &pool};
    diagnosis.needs = needs;
    if (made->asks && !was_query)
        diagnosis.call.variant.algo.id = 0;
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
    FILE *file = fopen(OUTCOMES_PATH, "r");
    assert_non_null(file);
    struct tally tally = {0};
    unsigned seed = 0, index;
    char line[256], id[16];
    int status;
    while (fgets(line, sizeof line, file)) {
        sscanf(line, "# seed %u", &seed);
        struct gs_algo_needs needs = {0};
        int64_t *bytes = needs.alignment;
        int unfit = 0;
        if (sscanf(line, "%u %15s %d %d %ld %ld %ld %ld %ld", &index, id, &status, &unfit,
                   &needs.workspace_bytes, bytes, bytes + 1, bytes + 2, bytes + 3) < 3)
            continue;
        needs.unfit = unfit;
        struct configuration made;
        generate(seed, index, &made);
        judge(&made, id, status, needs, &tally);
    }
    fclose(file);
    print_message("%d refused: %d break a rule, %d have a suspect; %d accepted: %d break a rule\n",
                  tally.refused, tally.explained, tally.suspected, tally.accepted, tally.blamed);
    assert_true(tally.refused > 1000);
    assert_true(tally.explained + tally.suspected >= 0.998 * tally.refused);
    assert_true(tally.explained >= 0.99 * tally.refused);
    assert_true(tally.blamed <= 0.002 * tally.accepted);
}

TEST(a_mended_call_breaks_no_rule)
{
    static const struct gs_platform platforms[] = {
        {130100, 90}, {111103, 75}, {120804, 100}, {120901, 89}, {0, 0}};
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
        cmocka_unit_test(extreme_values_get_whole_sentences),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
