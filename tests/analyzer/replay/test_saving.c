/* Where a replay's results go. */
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analyzer/cublas/replays.h"
#include "analyzer/read/file.h"
#include "analyzer/read/load.h"
#include "tests/support/cmocka.h"

static const char end[] = "{\"record\":\"end\"}\n";

/* Whether saving changed the trace. A later reader must have the result either way. */
static bool is_written_to(const char *host, const char *last_line)
{
    char path[] = "/tmp/gemmscope-test-XXXXXX";
    int file = mkstemp(path);
    int size = dprintf(file, "{\"record\":\"header\",\"format\":1,\"host\":\"%s\",\"pid\":%d}\n%s",
                       host, (int)getpid(), last_line);
    close(file);
    struct gs_input input = {.paths = (char *[]){path}, .count = 1};
    struct gs_model model = {0};
    json_t *records = json_pack("[{ss}]", "record", "replay");
    for (size_t saved = 0; saved < 3; saved++) {
        gs_model_clear(&model);
        assert_true(gs_model_load(&model, &input));
        assert_int_equal(model.damaged_lines, 0);
        assert_int_equal(json_array_size(gs_records_of(model.processes->records, GS_RECORD_replay)),
                         saved);
        assert_true(gs_replays_save(model.processes, records));
    }
    struct stat after;
    assert_int_equal(stat(path, &after), 0);
    unlink(gs_replays_beside(&model.pool, path));
    unlink(path);
    json_decref(records);
    gs_model_clear(&model);
    return after.st_size != size;
}

static void a_finished_trace_takes_them(void **state)
{
    (void)state;
    assert_true(is_written_to("another host", end));
}

static void a_live_or_killed_trace_is_not_touched(void **state)
{
    (void)state;
    assert_false(is_written_to("another host", ""));
    assert_false(is_written_to("another host", "{\"record\":\"tot"));
}

static void nor_is_one_whose_process_is_in_its_exit_handlers(void **state)
{
    (void)state;
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    assert_false(is_written_to(host, end));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_finished_trace_takes_them),
        cmocka_unit_test(a_live_or_killed_trace_is_not_touched),
        cmocka_unit_test(nor_is_one_whose_process_is_in_its_exit_handlers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
