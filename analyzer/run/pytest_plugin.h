/* --fail-tests: the variables that load our plugin into pytest, and tell it how to judge a test. */
#ifndef GS_ANALYZER_RUN_PYTEST_PLUGIN_H
#define GS_ANALYZER_RUN_PYTEST_PLUGIN_H

#include "analyzer/cli/command.h"

/* Sets them, and turns the checks on. False after a line on stderr. */
bool gs_pytest_plugin_arm(const struct gs_arguments *arguments);

#endif
