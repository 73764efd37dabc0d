/* Checks a call's arguments before it is forwarded: a series' first calls, a sample of the rest,
   and under --verify all of them. */
#ifndef GS_SHIM_ARGUMENTS_ARGUMENTS_H
#define GS_SHIM_ARGUMENTS_ARGUMENTS_H

#include "shim/call/invocation.h"

void gs_arguments_check(struct gs_invocation *invocation);

#endif
