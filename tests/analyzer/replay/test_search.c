/* Replay's search, its records and their way into the report, with a mock for the GPU. */
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#include "analyzer/cublas/replays.h"
#include "analyzer/replay/replay.h"
#include "tests/support/cmocka.h"

static const char trace_format[] =
    "{\"record\":\"header\",\"format\":1}\n"
    "{\"record\":\"library\",\"library\":1,\"name\":\"cublasLt\",\"version\":\"13.1.0\"}\n"
    "{\"record\":\"gpu\",\"gpu\":1,\"compute_capability\":%d}\n%s\n"
    "{\"record\":\"variant\",\"variant\":1,\"problem\":1,\"library\":1,\"gpu\":1,\"alignment\":{"
    "\"a\":256,\"b\":256,\"c\":256,\"d\":256,\"bias\":256}}\n"
    "{\"record\":\"series\",\"series\":1,\"variant\":1,\"status\":%d,\"alpha\":1,\"beta\":0}\n"
    "{\"record\":\"totals\",\"series\":1,\"calls\":1}\n{\"record\":\"end\"}";

struct story {
    int64_t type, k;
    int status, traced_gpu;
    struct gs_trial_result (*gpu)(const struct gs_trial *trial);
    bool gzipped;
    /* Of the first finding in a report that is made after the replay. */
    char rule[64], text[2048];
    bool proved;
    struct gs_fix fix; /* that the search found */
};

static const struct story *being_told;

struct gs_trial_result __wrap_gs_worker_try(struct gs_worker *worker, const struct gs_trial *trial)
{
    (void)worker;
    return being_told->gpu(trial);
}

static void write_trace(const struct story *story, const char *path)
{
    struct gs_problem problem = gs_default_call.problem;
    problem.api = GS_API_cublasLtMatmul;
    problem.desc.compute_type = GS_COMPUTE_32F;
    problem.desc.scale_type = GS_R_32F;
    problem.desc.epilogue = GS_EPILOGUE_BIAS;
    problem.desc.bias_pointer = true;
    problem.a.type = problem.b.type = story->type;
    problem.c.type = GS_R_16BF;
    gs_problem_set_shape(&problem, &(struct gs_group){GS_OP_T, GS_OP_N, 64, 64, story->k, story->k,
                                                      story->k, 64, 1, true});
    char *line = gs_problem_line(1, &problem);
    gzFile file = gzopen(path, story->gzipped ? "w" : "wT");
    gzprintf(file, trace_format, story->traced_gpu ? story->traced_gpu : 90, line, story->status);
    gzclose(file);
    free(line);
}

static void tell(struct story *story)
{
    char path[] = "/tmp/gemmscope-test-XXXXXX";
    close(mkstemp(path));
    write_trace(story, path);
    struct gs_input input = {.paths = (char *[]){path}, .count = 1};
    struct gs_analysis analysis = {.input = input};
    assert_true(gs_analysis_make(&analysis));
    struct gs_worker worker = {.info = {.platform = {130100, 90, 0}, .gpu_name = "mock"}};
    being_told = story;
    struct gs_pool pool = {0};
    const struct gs_series *series = analysis.model.problems->series;
    struct gs_search search = gs_search(&worker, series, false, &pool);
    story->fix = search.fix;
    json_t *records = json_pack("[o]", gs_replay_record(series, &worker.info, &search, &pool));
    assert_true(gs_replays_save(series->process, records));
    json_decref(records);
    gs_pool_clear(&pool);
    gs_analysis_clear(&analysis);

    assert_true(gs_analysis_make(&analysis));
    assert_int_equal(analysis.model.damaged_lines, 0);
    const struct gs_finding *finding = analysis.findings.list;
    snprintf(story->rule, sizeof story->rule, "%s", finding ? finding->rule : "");
    snprintf(story->text, sizeof story->text, "%s %s", finding ? finding->detail : "",
             finding && finding->fix ? finding->fix : "");
    story->proved = finding && finding->proved;
    gs_analysis_clear(&analysis);
    unlink(path);
}

static struct gs_trial_result refused_if(bool refused)
{
    return (struct gs_trial_result){.ending = refused ? GS_REFUSED : GS_RAN,
                                    .status = refused ? GS_STATUS_NOT_SUPPORTED : 0};
}

static int64_t k_of(const struct gs_trial *trial)
{
    return gs_problem_shape(&trial->call.problem).k;
}

static struct gs_trial_result accepts_all(const struct gs_trial *trial)
{
    return refused_if(!trial);
}

static struct gs_trial_result needs_even_k(const struct gs_trial *trial)
{
    return refused_if(k_of(trial) % 8 != 0 ||
                      (gs_type_bits(trial->call.problem.a.type) == 8 && k_of(trial) % 16));
}

static struct gs_trial_result needs_even_k_and_no_bias(const struct gs_trial *trial)
{
    return refused_if(k_of(trial) % 8 != 0 || trial->call.problem.desc.bias_pointer);
}

static struct gs_trial_result mends_into_a_wrong_result(const struct gs_trial *trial)
{
    struct gs_trial_result result = needs_even_k(trial);
    result.verdict.outcome = GS_OUTCOME_wrong;
    return result;
}

static struct gs_trial_result drops_terms(const struct gs_trial *trial)
{
    bool shows = trial->data == GS_DATA_POSITIVE && k_of(trial) % 64;
    return (struct gs_trial_result){.verdict.outcome = shows ? GS_OUTCOME_wrong : GS_OUTCOME_fine};
}

TEST(a_fix_is_proved_and_stays_with_the_trace)
{
    for (int gzipped = 0; gzipped < 2; gzipped++) {
        struct story story = {.type = GS_R_8F_E4M3,
                              120,
                              GS_STATUS_NOT_SUPPORTED,
                              .gpu = needs_even_k,
                              .gzipped = gzipped};
        tell(&story);
        assert_true(story.proved);
        assert_non_null(strstr(story.text, "Pad k from 120 to 128"));
    }
}

TEST(nothing_is_proved_unless_the_unchanged_call_fails)
{
    struct story story = {.type = GS_R_8F_E4M3, 120, GS_STATUS_NOT_SUPPORTED, .gpu = accepts_all};
    tell(&story);
    assert_false(story.proved);
    assert_non_null(strstr(story.text, "Not reproduced"));
}

TEST(nor_if_it_fails_here_for_another_reason)
{
    struct story story = {.type = GS_R_8F_E4M3, 120, GS_STATUS_NOT_SUPPORTED, 80, needs_even_k};
    tell(&story);
    assert_false(story.proved);
    assert_non_null(strstr(story.text, "not what the trace had"));
}

TEST(nor_if_the_changed_call_is_wrong)
{
    struct story story = {
        .type = GS_R_8F_E4M3, 120, GS_STATUS_NOT_SUPPORTED, .gpu = mends_into_a_wrong_result};
    tell(&story);
    assert_false(story.proved);
}

TEST(the_search_corrects_a_wrong_suspicion)
{
    struct story story = {.type = GS_R_16BF, 100, GS_STATUS_NOT_SUPPORTED, .gpu = needs_even_k};
    tell(&story);
    assert_true(story.proved);
    assert_string_equal(story.rule, "size-multiple");
    assert_null(strstr(story.text, "EPILOGUE_DEFAULT"));
}

TEST(and_combines_changes_that_are_all_needed)
{
    struct story story = {
        .type = GS_R_16BF, 100, GS_STATUS_NOT_SUPPORTED, .gpu = needs_even_k_and_no_bias};
    tell(&story);
    assert_true(story.proved && strstr(story.text, "add the bias afterwards") &&
                strstr(story.text, "Pad k"));
}

TEST(data_that_provokes_finds_a_wrong_result_and_its_setting)
{
    struct story story = {.type = GS_R_16BF, 16648, GS_STATUS_SUCCESS, .gpu = drops_terms};
    tell(&story);
    assert_string_equal(story.rule, "wrong-in-replay");
    assert_true(story.proved && strstr(story.text, "Pad k from 16648 to 16704"));
    const struct gs_edit *edit = story.fix.edits;
    assert_int_equal(story.fix.count, 1);
    assert_true(edit->kind == GS_EDIT_SIZE && edit->target == GS_SIZE_K && edit->value == 16704);
    story.gpu = accepts_all;
    tell(&story);
    assert_string_equal(story.rule, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fix_is_proved_and_stays_with_the_trace),
        cmocka_unit_test(nothing_is_proved_unless_the_unchanged_call_fails),
        cmocka_unit_test(nor_if_it_fails_here_for_another_reason),
        cmocka_unit_test(nor_if_the_changed_call_is_wrong),
        cmocka_unit_test(the_search_corrects_a_wrong_suspicion),
        cmocka_unit_test(and_combines_changes_that_are_all_needed),
        cmocka_unit_test(data_that_provokes_finds_a_wrong_result_and_its_setting),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
