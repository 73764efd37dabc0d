/* For test_skipped.py. It skips one of its two cases, or with an argument both. */
#include <stdlib.h>

#include "tests/support/cmocka.h"

TEST(runs)
{
}

TEST(lacks_room)
{
    SKIP("no room");
}

static int lack_a_device(void **state)
{
    (void)state;
    print_message("skipped: no device\n");
    exit(77);
}

int main(int argc, char **argv)
{
    (void)argv;
    const struct CMUnitTest tests[] = {cmocka_unit_test(runs), cmocka_unit_test(lacks_room)};
    return cmocka_run_group_tests(tests, argc > 1 ? lack_a_device : NULL, NULL);
}
