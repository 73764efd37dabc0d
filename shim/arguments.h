/* Checks a call's arguments before it is forwarded: a series' first calls, a sample of the rest,
   and under --verify all of them. */
#ifndef GS_SHIM_ARGUMENTS_H
#define GS_SHIM_ARGUMENTS_H

#include "shim/recorder.h"

enum gs_inspection gs_arguments_check(const struct gs_invocation *invocation);

/* Whether the series is still at its first calls, which are all checked. */
bool gs_arguments_are_new(const struct gs_series *series);

#endif
