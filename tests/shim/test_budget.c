/* Which calls --verify-budget checks, on a clock of the test's own. */
#include "shim/base/host.h"
#include "shim/base/session.h"
#include "shim/checking/budget.h"
#include "tests/support/cmocka.h"

struct gs_session gs_session = {.options.verify_budget = 1};
static uint64_t now = 1000000000;

int __wrap_clock_gettime(clockid_t clock, struct timespec *time) // NOLINT: the linker's name
{
    (void)clock;
    *time = (struct timespec){(time_t)(now / GS_SECOND), (long)(now % GS_SECOND)};
    return 0;
}

/* The program earns its budget in the wait between two steps, just before the first call. */
TEST(a_budget_reaches_every_call_of_a_step_and_is_kept)
{
    enum { STEPS = 1000, CALLS = 8, CHECK_NS = 200000 };
    struct gs_check_state states[CALLS] = {0};
    int checked[CALLS] = {0}, all = 0;
    uint64_t start = now;
    gs_session.start_ns = start;
    for (int step = 0; step < STEPS; step++, now += 30 * GS_MILLISECOND) {
        for (int i = 0; i < CALLS; i++, now += 5000) {
            if (!gs_budget_allows(&states[i], now))
                continue;
            states[i].cost_ns = CHECK_NS;
            gs_budget_charge(&states[i], &gs_default_call.problem, 0);
            checked[i]++, all++;
        }
    }
    for (int i = 0; i < CALLS; i++)
        assert_in_range(checked[i], all / CALLS / 4, all / 2);
    /* Half of the one percent is for calls outside graphs. */
    uint64_t allowed = (now - start) / 200 / CHECK_NS;
    assert_in_range(all, allowed / 2, allowed + CALLS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_budget_reaches_every_call_of_a_step_and_is_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
