/* cmocka, after the headers that it needs and does not include. */
#ifndef GS_TESTS_SUPPORT_CMOCKA_H
#define GS_TESTS_SUPPORT_CMOCKA_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* Begins a test that has no fixture. */
#define TEST(name) static void name(void **state __attribute__((unused)))

/* Ends a test as skipped, with the line that skipped.py counts. */
#define SKIP(reason) (print_message("skipped: %s\n", reason), skip())

#endif
