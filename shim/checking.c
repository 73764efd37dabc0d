#include "shim/checking.h"

#include "shim/output.h"

void gs_checking_prepare(void)
{
    gs_notice("unchecked", "this build has no verifier: no result is checked");
}

void gs_checking_begin(struct gs_invocation *invocation)
{
    (void)invocation;
}

void gs_checking_end(struct gs_invocation *invocation, int status)
{
    (void)invocation, (void)status;
}

void gs_checking_collect(bool last)
{
    (void)last;
}

void gs_checking_context_ended(CUcontext context)
{
    (void)context;
}
