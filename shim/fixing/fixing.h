/* Under --fix, has changed calls made in place of the program's. */
#ifndef GS_SHIM_FIXING_FIXING_H
#define GS_SHIM_FIXING_FIXING_H

#include "shim/call/invocation.h"

void gs_fixing_revise(struct gs_invocation *invocation);
void gs_fixing_refused(struct gs_invocation *invocation);

#endif
