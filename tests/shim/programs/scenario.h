/* A test program is a set of scenarios. Its first argument names the one to run. */
#ifndef GS_TESTS_SHIM_SCENARIO_H
#define GS_TESTS_SHIM_SCENARIO_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct scenario {
    const char *name;
    void (*run)(void);
    struct scenario *next;
};
extern struct scenario *scenarios;

/* The arguments after the scenario's name. */
extern char **arguments;

#define SCENARIO(name)                                        \
    static void name(void);                                   \
    __attribute__((constructor)) static void add_##name(void) \
    {                                                         \
        static struct scenario entry = {#name, name, NULL};   \
        entry.next = scenarios;                               \
        scenarios = &entry;                                   \
    }                                                         \
    static void name(void)

_Noreturn void check_failed(const char *file, int line, const char *condition);
#define CHECK(condition) ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, #condition))
/* Of a call that gives 0 for success. */
#define OK(call) CHECK((call) == 0)
/* If it never comes true, the test's timeout ends the program. */
#define WAIT_UNTIL(condition) \
    while (!(condition))      \
    sleep_ms(1)

long number_argument(int index);
bool argument_is(int index, const char *word);
void sleep_ms(long ms);
/* As ps shows it: S while it waits, Z once it has ended. */
char main_thread_state(void);
void wait_for_success(pid_t child);

#endif
