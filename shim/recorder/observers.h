/* Runs one step of every observer of calls. observers.c lists them, and says when each step comes.
 */
#ifndef GS_RECORDER_OBSERVERS_H
#define GS_RECORDER_OBSERVERS_H

#include "shim/call/invocation.h"

void gs_observers_before(struct gs_invocation *invocation);
void gs_observers_after(const struct gs_invocation *invocation);
void gs_observers_handle_created(const struct gs_loaded_library *library);
void gs_observers_collect(bool last);
void gs_observers_context_ended(CUcontext context);
void gs_observers_forked(void);
void gs_observers_exiting(void);

#endif
