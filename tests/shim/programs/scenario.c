#include "scenario.h"

#include <sys/wait.h>

struct scenario *scenarios;
char **arguments;

void check_failed(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: not true: %s\n", file, line, condition);
    _exit(99);
}

long number_argument(int index)
{
    return strtol(arguments[index], NULL, 10);
}

bool argument_is(int index, const char *word)
{
    return strcmp(arguments[index], word) == 0;
}

void sleep_ms(long ms)
{
    OK(usleep(1000 * ms));
}

char main_thread_state(void)
{
    char state;
    FILE *stat = fopen("/proc/self/stat", "r");
    CHECK(stat && fscanf(stat, "%*d %*s %c", &state) == 1);
    fclose(stat);
    return state;
}

void wait_for_success(pid_t child)
{
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    OK(status);
}

int main(int argc, char **argv)
{
    const struct scenario *scenario = argc > 1 ? scenarios : NULL;
    while (scenario && strcmp(scenario->name, argv[1]) != 0)
        scenario = scenario->next;
    CHECK(scenario);
    arguments = argv + 2;
    setvbuf(stdout, NULL, _IOLBF, 0);
    scenario->run();
    return 0;
}
