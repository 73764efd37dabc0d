/*
 * Checks calls' results on their own streams. Nothing here waits for the GPU, but for the creation
 * of a verifier, and nothing disturbs a capture. Any thread may make checks.
 *
 *     struct gs_check check = {.tag = 7, .audit = true};
 *     gs_check_begin(verifier, &check, &call);
 *     int status = gs_invoke(&cublas, &call);
 *     gs_check_end(verifier, &check, &call, status == GS_STATUS_SUCCESS);
 *     ...
 *     while (gs_verifier_take(verifier, &result))
 */
#ifndef GS_VERIFY_CHECK_VERIFIER_H
#define GS_VERIFY_CHECK_VERIFIER_H

#include "core/trace/verdict.h"
#include "verify/check/scratch.h"
#include "verify/cuda/cublas.h"

struct gs_verifier;

/* Where this thread's verifier belongs, or NULL. A green context's memory and kernels would outlive
   it, so it uses the verifier of its primary one. */
CUcontext gs_verifier_context(void);
/* Whether that was a primary one, and has ended with the last green one that held it. */
bool gs_verifier_is_orphaned(const struct gs_verifier *verifier);

/* In that context, where it takes at most `memory` bytes of scratch at once; NULL if the
   kernels do not load. Its device memory goes with the context, and its results can still be taken
   after that. */
struct gs_verifier *gs_verifier_create(size_t memory);
/* Once the context has ended. */
void gs_verifier_free(struct gs_verifier *verifier);

/* Whether its scratch may be why this thread could not allocate so many bytes; 0 for unknown. */
bool gs_verifier_stands_in_way(struct gs_verifier *verifier, size_t bytes);
/* Frees the scratch, which waits for the GPU. It takes it again when there is ample room. */
bool gs_verifier_vacate(struct gs_verifier *verifier);
/* Takes it again now, if it is still free. */
void gs_verifier_return(struct gs_verifier *verifier);

struct gs_check {
    uint32_t tag;     /* comes back with the result */
    bool full;        /* compute every element again */
    bool audit;       /* compute some again even if the screen has no suspect */
    bool noisy;       /* results like it were doubted and cleared, so the screen allows for that */
    float rest;       /* in a graph, skip checks for this many times the length of the last */
    bool passed_over; /* a captured call gets no check, and must not stop those of others */
    /* With this, a call whose only output is D is made again on scratch memory, if there is room.
     */
    const struct gs_cublas *repeat_with;

    /* Why no result will come, or 0. */
    int cause;

    struct gs_destination destination;
    struct gs_buffer *saved, *repeated;
    uint64_t serial, generation;
    bool begun;
    CUgraph graph; /* that is being captured */
    struct gs_verifier *lender;
    size_t earlier_nodes, loan_count;
    struct gs_loan {
        CUdeviceptr theirs, ours;
    } loans[4];
};

/* Before the call. It may be left out, and then a call that overwrites C or is captured goes
   unchecked. */
void gs_check_begin(struct gs_verifier *verifier, struct gs_check *check,
                    const struct gs_call *call);

/* Whether a result will come; for a call that went into a graph, whether verify/graph/twins.h will
   answer for each launch. A call with no output has neither a result nor a cause. */
bool gs_check_end(struct gs_verifier *verifier, struct gs_check *check, const struct gs_call *call,
                  bool succeeded);

struct gs_result {
    uint32_t tag;
    bool whole;   /* every output element entered the check */
    bool doubted; /* the screen had suspects, and none was wrong */
    uint64_t gpu_ns;
    struct gs_verdict verdict; /* all zeros for a fine result, unless the check was full */
};

/* The next finished check, in about the order of finishing. One thread at a time. */
bool gs_verifier_take(struct gs_verifier *verifier, struct gs_result *result);
/* How many were overwritten before they were taken. */
uint64_t gs_verifier_lost(const struct gs_verifier *verifier);
/* Whether any is still to come. */
bool gs_verifier_awaits(const struct gs_verifier *verifier);

#endif
