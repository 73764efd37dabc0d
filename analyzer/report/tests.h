/* The tests of pytest: judging one alone, and the faults that one provokes on purpose. */
#ifndef GS_ANALYZER_REPORT_TESTS_H
#define GS_ANALYZER_REPORT_TESTS_H

#include "analyzer/model/findings.h"

/*
 * Leaves out every other call. Unlike a filter this comes before the rules, so that a finding
 * quotes the test's own numbers, and no fault passes for the consequence of another test's.
 */
void gs_keep_test(struct gs_model *model, const char *test);

/* Accepts each finding that every test it blames expects, by the trace's `expected` records. */
void gs_accept_expected(const struct gs_model *model, struct gs_findings *findings);

#endif
